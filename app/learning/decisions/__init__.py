"""Decisions between two classes: the positive class, and rules that choose a cut on f from held-out rows."""
