"""Kernel machines whose w is restricted to the span of a few rows (Williams and Seeger, 2001)."""
