"""What a model is for: classification, regression or anomaly detection."""
