"""Checks that an imported model can be served: types, shapes and ranges. Its figures may still be false."""
