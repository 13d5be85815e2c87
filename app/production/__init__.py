"""A model in use: the true answers to its predictions, and how it does on them."""
