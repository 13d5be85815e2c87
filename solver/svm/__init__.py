"""Poses the quadratic programs of an SVM, and predicts from their solutions."""
