// Scoring a file of new rows, and evaluating one whose answers are known.

import { download, path, post } from "../shell/api.js";
import { Problem } from "../shell/problem.js";
import { dropZone } from "../ui/dropzone.js";
import { announce, fill, h, verbatim } from "../ui/element.js";
import { optionField } from "../ui/fields.js";
import { fileOptionButtons, fileOptions } from "../ui/file-options.js";
import { form, reveal } from "../ui/form.js";
import { plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { evaluation } from "./evaluation.js";

const [QUOTE, NEWLINE] = new TextEncoder().encode('"\n');

export function files(model, leaving) {
  const until = (replaced) => AbortSignal.any([leaving, replaced]);

  async function score(values, remedy, replaced) {
    const filename = `${values.file.name.replace(/(\.\w+)?(\.gz)?$/, "")}-predictions.csv`;
    const { headers, blob } = await download("POST", "/predict/file", { form: { ...values, model_id: model.id }, filename, signal: until(replaced) });
    const rows = plural(await countRows(blob), "row");
    announce(`Scored ${rows}, and saved ${filename}`);
    return [
      h("p", { class: "callout good" }, `Scored ${rows}. Saved as `, h("strong", verbatim(filename)), ": your rows, each followed by its prediction."),
      notices(JSON.parse(headers.get("Svmd-Warnings")), remedy),
    ];
  }

  async function evaluate(values, remedy, replaced) {
    const scores = await post(path`/models/${model.id}/evaluate/file`, { form: values, signal: until(replaced) });
    announce("The scores are ready.");
    return [h("h3", "Scores on ", verbatim(values.file.name)), evaluation(model, scores, remedy)];
  }

  return [
    fileCard({
      title: "Score a file",
      purpose: "Get a prediction for every row, as a CSV file that opens in any spreadsheet. The file needs the columns that the model was trained on, in any order.",
      label: "Drop a file to score",
      action: "Score and download",
      submit: score,
    }),
    fileCard({
      title: "Evaluate a file",
      purpose: "Measure the model on rows whose answers you know. Use rows that took no part in training.",
      label: "Drop a file to evaluate",
      action: "Evaluate",
      submit: evaluate,
      extra: optionField(model.task === "anomaly" ? "Column that marks anomalies" : "Column of answers", h("input", { name: "target", placeholder: model.target })),
    }),
  ];
}

/** The rows under a CSV file's header. A quoted cell may hold newlines. */
async function countRows(blob) {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  let lines = 0;
  let quoted = false;
  for (let at = 0; at < bytes.length; at++) {
    if (bytes[at] === QUOTE) quoted = !quoted;
    else if (bytes[at] === NEWLINE && !quoted) lines++;
  }
  return lines - 1;
}

/** `submit(values, remedy, signal)` gives the result. Choosing another file removes it, and aborts `signal`. */
export function fileCard({ title, purpose, label, action, submit, extra }) {
  const result = h("div", { class: "stack result" });
  const fields = form(
    async (values, _, replaced) => {
      fill(result);
      try {
        const remedy = fileOptionButtons((name) => reveal(fields.elements.namedItem(name)));
        const content = await submit(values, remedy, replaced);
        if (!replaced.aborted) fill(result, content);
      } catch (error) {
        // An error that names no other field is shown beside the file.
        const aboutFile = error instanceof Problem && error.status === 422 && !fields.elements.namedItem(error.field ?? "");
        throw aboutFile ? new Problem({ ...error, field: "file" }) : error;
      }
    },
    dropZone({ label, hint: "or click to choose one" }),
    extra,
    h("details", h("summary", "How to read the file"), fileOptions()),
    h("div", { class: "actions" }, h("button", { class: "primary" }, action)));
  fields.elements.file.addEventListener("change", () => fill(result));
  return h("section", { class: "card file-card", "aria-label": title },
    h("div", { class: "stack tight" }, h("h2", title), h("p", { class: "soft" }, purpose)), fields, result);
}
