"""What the cells of a table mean: kinds, values, the target and the weights."""
