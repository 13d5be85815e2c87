"""Notices rows that depend on each other, in groups or in time, so that shuffled folds flatter a model."""
