"""What an operator watches: a line and an id for each request, and Prometheus metrics."""
