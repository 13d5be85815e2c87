"""Health checks, the access log and Prometheus metrics."""
