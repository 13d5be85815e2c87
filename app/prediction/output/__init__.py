"""Scores a table, and writes its rows and their answers as CSV, Parquet or JSON Lines. It needs no server."""
