"""Measurements of a fitted model: margins, losses, bounds and fit checks."""
