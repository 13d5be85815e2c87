"""The `Table` type and its limits, and the matrices, labels and weights of a JSON request."""
