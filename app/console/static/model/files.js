// Scoring a file of new rows, and evaluating one whose answers are known.

import { download, path, post } from "../shell/api.js";
import { announce, h, verbatim } from "../ui/element.js";
import { plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { evaluation } from "./evaluation.js";
import { answersField, fileCard } from "./file-card.js";

const [QUOTE, NEWLINE] = new TextEncoder().encode('"\n');

export function files(model, leaving) {
  async function score(values, remedy, signal) {
    const filename = `${values.file.name.replace(/(\.\w+)?(\.gz)?$/, "")}-predictions.csv`;
    const { headers, blob } = await download("POST", "/predict/file", { form: { ...values, model_id: model.id }, filename, signal });
    const rows = plural(await countRows(blob), "row");
    announce(`Scored ${rows}, and saved ${filename}`);
    return [
      h("p", { class: "callout good" }, `Scored ${rows}. Saved as `, h("strong", verbatim(filename)), ": your rows, each followed by its prediction."),
      notices(JSON.parse(headers.get("Svmd-Warnings")), remedy),
    ];
  }

  async function evaluate(values, remedy, signal) {
    const scores = await post(path`/models/${model.id}/evaluate/file`, { form: values, signal });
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
      leaving,
    }),
    fileCard({
      title: "Evaluate a file",
      purpose: "Measure the model on rows whose answers you know. Use rows that took no part in training.",
      label: "Drop a file to evaluate",
      action: "Evaluate",
      submit: evaluate,
      extra: answersField(model),
      leaving,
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
