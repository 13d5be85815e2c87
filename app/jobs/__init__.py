"""The durable queue, the processes that run jobs, and recovery."""
