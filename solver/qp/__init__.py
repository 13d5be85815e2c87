"""Solvers for one box-constrained quadratic program, with no knowledge of classes."""
