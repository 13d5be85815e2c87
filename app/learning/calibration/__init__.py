"""Probabilities: fitted to held-out margins when a model is trained, and given with its predictions."""
