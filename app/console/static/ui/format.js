// Formats numbers, times and what a model is called. A missing number is shown as a dash.

import { h } from "./element.js";

const formatter = (options) => {
  const { format } = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? "–" : format(value));
};
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];
// Warnings that a cross-validated score may be too good.
const FLATTERING = ["possible_groups", "possible_time_order", "possible_leak"];

export const ALGORITHMS = { svm: "SVM", adaboost: "AdaBoost", logistic_regression: "Logistic regression" };
export const count = formatter({ maximumFractionDigits: 0 });
export const figure = formatter({ maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });

/** An accuracy, which is never rounded up to 100%. */
export function accuracy(share) {
  return percent(share > 0.999 && share < 1 ? 0.999 : share);
}

/** An amount of the target: three digits, or all those before the point. */
export function amount(value) {
  return Math.abs(value) >= 1000 ? count(value) : figure(value);
}

/** A score such as R² or AUC, which is never rounded up to 1. */
export function decimals(value) {
  return value == null ? "–" : (value < 1 ? Math.min(value, 0.999) : value).toFixed(3);
}

/** A model's cross-validated score, or null. Training scores are optimistic, so lists show only this. */
export function testedScore(model) {
  const score = mainScore(model);
  return score && model.warnings.some(({ code }) => FLATTERING.includes(code)) ? `${score}, in doubt` : score;
}

function mainScore({ validation, scores, task }) {
  if (validation) return accuracy(validation.accuracy);
  if (!scores) return null;
  return task === "anomaly" ? `${percent(scores.metrics.flagged)} flagged` : `R² ${decimals(scores.metrics.r2)}`;
}

/** How a model's threshold was chosen, from its `decision`. */
export function thresholdRule({ rule, value }) {
  return {
    threshold: `threshold at a probability of ${value}`,
    min_recall: `threshold for a recall of ${accuracy(value)}`,
    min_precision: `threshold for a precision of ${accuracy(value)}`,
    miss_cost: `threshold for a miss that costs ${value}`,
  }[rule];
}

export function plural(number, one, many = `${one}s`) {
  return `${count(number)} ${number === 1 ? one : many}`;
}

export function ago(timestamp) {
  const date = new Date(timestamp);
  const seconds = (Date.now() - date) / 1000;
  const [unit, length] = UNITS.find(([, size]) => seconds >= size) ?? [];
  const words = unit ? `${plural(Math.floor(seconds / length), unit)} ago` : "just now";
  return h("time", { datetime: timestamp, title: date.toLocaleString() }, words);
}

export function modelTitle({ id, name, version }) {
  return name ? `${name}@${version}` : `Model ${id.slice(-8)}`;
}
