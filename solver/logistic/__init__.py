"""L2-regularised logistic regression."""
