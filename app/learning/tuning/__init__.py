"""Chooses C and gamma by cross-validation."""
