"""Detects rows that depend on each other, in groups or in time, which inflates scores on shuffled folds."""
