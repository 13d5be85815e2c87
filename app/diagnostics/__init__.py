"""Diagnostics of a stored model: its margins and bounds, evaluation, explanations and the HTML report."""
