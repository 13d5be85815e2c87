"""Probabilities and intervals: fitted to held-out rows in training, and given with predictions."""
