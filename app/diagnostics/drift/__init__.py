"""Compares new rows with a model's training rows."""
