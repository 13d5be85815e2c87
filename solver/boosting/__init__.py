"""AdaBoost (Freund and Schapire, 1997) on stumps and small trees: one ensemble for each class pair."""
