"""Parses a table's cells as values, and infers the kind of each column."""
