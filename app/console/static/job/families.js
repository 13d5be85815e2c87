// Display names for a comparison's families and metrics.

import { percent } from "../ui/format.js";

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

export const METRICS = {
  accuracy: "Accuracy",
  balanced_accuracy: "Balanced accuracy",
  f1: "F1",
  auc: "AUC",
  log_loss: "Log loss",
};

export function writeScore(metric, score) {
  if (score == null) return "–";
  return metric.endsWith("accuracy") ? percent(score) : score.toFixed(3);
}
