"""Preprocessing: fitted on the training rows (again in each fold), stored, and applied to every row."""
