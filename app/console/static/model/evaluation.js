// The scores of an evaluation.

import { h, verbatim } from "../ui/element.js";
import { accuracy, amount, count, decimals, percent, plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { table } from "../ui/table.js";
import { tiles } from "../ui/tiles.js";

const BY_TASK = { classification, regression, anomaly };

export function evaluation({ task }, scores, remedy) {
  return [notices(scores.warnings, remedy), BY_TASK[task](scores)];
}

function regression({ metrics, baseline, n_rows: rows, worst_rows: worst }) {
  return [
    tiles([
      [decimals(metrics.r2), `R², on ${plural(rows, "row")}`],
      [amount(metrics.mae), "mean absolute error"],
      [amount(baseline.mae), "by always answering with the median"],
      metrics.coverage != null && [percent(metrics.coverage), "of rows are within their interval"],
    ]),
    table("The worst rows", [
      { title: "Row, from 0", cell: ({ row }) => String(row) },
      { title: "True", class: "n", cell: ({ label }) => amount(label) },
      { title: "Predicted", class: "n", cell: ({ prediction }) => amount(prediction) },
    ], worst),
  ];
}

function anomaly({ metrics, n_rows: rows, worst_rows: worst }) {
  return [
    tiles([
      [percent(metrics.flagged), `flagged, of ${plural(rows, "row")}`],
      metrics.auc != null && [decimals(metrics.auc), "AUC, where 0.5 is chance"],
      metrics.recall != null && [accuracy(metrics.recall), "of the marked anomalies found"],
      metrics.precision != null && [accuracy(metrics.precision), "of the flagged rows are marked"],
    ]),
    table("The most unusual rows", [
      { title: "Row, from 0", cell: ({ row }) => String(row) },
      { title: "Score", class: "n", cell: (row) => amount(row.decision_value) },
      { title: "Marked", cell: ({ label }) => label ?? "–" },
    ], worst),
  ];
}

function classification(scores) {
  const { referral, classes, confusion_matrix: confusion } = scores;
  const bound = scores.bounds.find(({ kind, vacuous }) => kind === "guarantee" && !vacuous);

  function mistakenFor(own) {
    const errors = confusion[own].with(own, 0);
    const most = Math.max(...errors);
    return most ? [verbatim(classes[errors.indexOf(most)]), h("span", { class: "soft" }, ` (${count(most)})`)] : "–";
  }

  return [
    tiles([
      [accuracy(scores.accuracy), `right, of ${plural(scores.n_rows, "row")}`],
      [percent(scores.baseline_accuracy), "by always naming the largest class"],
      [accuracy(scores.balanced_accuracy), "right in the average class"],
      scores.auc != null && [decimals(scores.auc), "AUC, where 0.5 is chance"],
    ]),
    bound && h("p",
      "If these rows were drawn independently, and took no part in training or choosing this model, ",
      `then with ${Math.round(100 * (1 - bound.terms.delta))}% confidence it errs on at most ${percent(bound.value)} of rows from the same source.`),
    referral.n_referred > 0 && referral.coverage > 0 && h("p",
      `If a person took the ${plural(referral.n_referred, "close call")} inside the margin, the model would answer the other `,
      `${percent(referral.coverage)} of rows, and get ${accuracy(referral.covered_accuracy)} of those right.`),
    table("Scores by class", [
      { title: "Class", cell: ({ label }) => verbatim(label) },
      { title: "Rows", class: "n", cell: (row) => count(row.n_rows) },
      { title: "Found", class: "n", cell: ({ recall }) => accuracy(recall) },
      { title: "Right when named", class: "n", cell: ({ precision }) => accuracy(precision) },
      { title: "Most often taken for", class: "wide", cell: (_, index) => mistakenFor(index) },
    ], scores.per_class),
  ];
}
