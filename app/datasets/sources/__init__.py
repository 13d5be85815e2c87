"""Where a request's rows come from: a matrix, records, a stored dataset or a file."""
