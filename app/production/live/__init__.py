"""What the log says of a model in use: counts, drift and real scores, overall and by time window."""
