"""Bounds on a machine's generalisation error."""
