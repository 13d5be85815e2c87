"""Fitting and scoring models: algorithms, cross-validation, tuning and calibration."""
