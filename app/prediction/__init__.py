"""Serves predictions for JSON rows, files and Open Inference Protocol tensors."""
