"""Which family of classifiers is best on these rows, after Caruana and Niculescu-Mizil (2006)."""
