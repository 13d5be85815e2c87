// How far new rows have moved from the training rows.

import { h, verbatim } from "../ui/element.js";
import { accuracy, count, plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";

const MAX_LISTED = 10; // the rest are folded away

export function driftView(drift, remedy) {
  const { predictions, estimated_accuracy: estimated } = drift;
  const shifts = drift.columns.map((column) => titled(column, column.name));
  const listed = Math.min(drift.n_drifted, MAX_LISTED);
  const others = shifts.slice(listed);
  return [
    h("p", { class: `callout ${drift.drifted ? "alarm" : "good"}` }, h("strong", headline(drift)), " ", drift.drifted
      ? "The model may do worse on such rows. Measure it on some whose answers you know, or retrain it."
      : "A change in the answers alone would not show here, and nor might a small change in few rows."),
    notices(drift.warnings, remedy),
    list("Drift", [...shifts.slice(0, listed), titled(predictions, "Predictions")]),
    others.length > 0 && h("details", h("summary", plural(others.length, listed > 0 ? "other column" : "column")), list("Other columns", others)),
    estimated != null && h("p", { class: "hint" }, `By its own probabilities the model expects to get ${accuracy(estimated)} right. `, drift.estimate_assumes),
  ];
}

function headline({ drifted, n_drifted: changed, n_columns: columns, n_rows: rows }) {
  if (!drifted) return `No drift was found in ${plural(rows, "row")}.`;
  const subject = changed > 0 ? `${count(changed)} of ${plural(columns, "column")}` : "The predictions";
  return `${subject} drifted, in ${plural(rows, "row")}.`;
}

/** The API's summary begins with its subject, which the list shows apart. */
function titled({ drifted, summary }, title) {
  return { title, drifted, summary: summary.startsWith(`${title}: `) ? summary.slice(title.length + 2) : summary };
}

function list(label, shifts) {
  return h("ul", { class: "shifts", "aria-label": label }, shifts.map(({ title, drifted, summary }) => h("li",
    h("p", h("strong", verbatim(title)), " ", drifted && h("span", { class: "badge alarm" }, "drifted")),
    h("p", { class: "soft" }, summary))));
}
