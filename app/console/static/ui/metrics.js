// The names of the API's scores, and how each is written.

import { accuracy, amount, decimals, figure, percent } from "./format.js";
import { table } from "./table.js";

const points = (gap) => `${figure(100 * gap)} percentage points`;
const share = (title) => ({ title, format: accuracy, formatGap: points });

export const METRICS = {
  accuracy: share("Accuracy"),
  balanced_accuracy: share("Balanced accuracy"),
  recall: share("Recall"),
  precision: share("Precision"),
  f1: { title: "F1", format: decimals },
  auc: { title: "AUC", format: decimals },
  average_precision: { title: "Average precision", format: decimals },
  log_loss: { title: "Log loss", format: decimals },
  r2: { title: "R²", format: decimals },
  mae: { title: "Mean absolute error", format: amount },
  rmse: { title: "Root mean squared error", format: amount },
  coverage: { title: "Within their interval", format: percent },
  flagged: { title: "Flagged", format: percent },
};

/** Each column is `[title, metrics]`, or false. There is a row for each score of the first. */
export function metricsTable(label, columns) {
  const shown = columns.filter(Boolean);
  return table(label, [
    { title: "Score", cell: (name) => METRICS[name].title },
    ...shown.map(([title, metrics]) => ({ title, class: "n metric", cell: (name) => METRICS[name].format(metrics[name]) })),
  ], Object.keys(METRICS).filter((name) => name in shown[0][1]));
}
