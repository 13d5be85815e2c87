"""Chooses C, gamma and epsilon by cross-validation."""
