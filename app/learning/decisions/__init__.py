"""Where a model of two classes draws its line: the positive class, and a rule chosen on held-out rows."""
