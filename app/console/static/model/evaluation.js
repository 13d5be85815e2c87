// The scores of an evaluation.

import { h, verbatim } from "../ui/element.js";
import { accuracy, count, percent, plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { table } from "../ui/table.js";
import { tiles } from "../ui/tiles.js";

export function evaluation(scores, remedy) {
  const { referral, classes, confusion_matrix: confusion } = scores;
  const bound = scores.bounds.find(({ kind, vacuous }) => kind === "guarantee" && !vacuous);

  function mistakenFor(own) {
    const errors = confusion[own].with(own, 0);
    const most = Math.max(...errors);
    return most ? [verbatim(classes[errors.indexOf(most)]), h("span", { class: "soft" }, ` (${count(most)})`)] : "–";
  }

  return [
    notices(scores.warnings, remedy),
    tiles([
      [accuracy(scores.accuracy), `right, of ${plural(scores.n_rows, "row")}`],
      [percent(scores.baseline_accuracy), "by always naming the largest class"],
      [accuracy(scores.balanced_accuracy), "right in the average class"],
      scores.auc != null && [scores.auc.toFixed(3), "AUC, where 0.5 is chance"],
    ]),
    bound && h("p", `With ${Math.round(100 * (1 - bound.terms.delta))}% confidence, it errs on at most ${percent(bound.value)} of rows from the same source.`),
    referral.n_referred > 0 && referral.coverage > 0 && h("p",
      `If a person took the ${plural(referral.n_referred, "close call")} inside the margin, the model would answer the other `,
      `${percent(referral.coverage)} of rows, and get ${accuracy(referral.covered_accuracy)} of those right.`),
    table("Scores by class", [
      { title: "Class", cell: ({ label }) => verbatim(label) },
      { title: "Rows", class: "n", cell: (row) => count(row.n_rows) },
      { title: "Found", class: "n", cell: ({ recall }) => percent(recall) },
      { title: "Right when named", class: "n", cell: ({ precision }) => percent(precision) },
      { title: "Most often taken for", class: "wide", cell: (_, index) => mistakenFor(index) },
    ], scores.per_class),
  ];
}
