"""AdaBoost on stumps and small trees: one ensemble for each pair of classes."""
