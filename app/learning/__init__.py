"""Fitting and scoring models: tasks, algorithms, metrics, validation, tuning, calibration and decisions."""
