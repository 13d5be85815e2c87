"""Linear machines as LIBLINEAR poses them: the intercept is the weight of a constant feature."""
