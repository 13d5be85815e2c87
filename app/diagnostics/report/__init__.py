"""A model's diagnostics as one HTML page."""
