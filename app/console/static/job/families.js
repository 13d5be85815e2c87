// Display names for a comparison's families.

export const FAMILIES = {
  svm: "SVM",
  logistic_regression: "Logistic regression",
  boosted_stumps: "Boosted stumps",
  boosted_trees: "Boosted trees",
  random_forest: "Random forest",
  bagged_trees: "Bagged trees",
  neural_network: "Neural network",
  nearest_neighbours: "Nearest neighbours",
  decision_tree: "Decision tree",
  naive_bayes: "Naive Bayes",
};
