// The Retrain tab: a new version with this model's settings, on the rows that the user chooses.

import { get, path } from "../shell/api.js";
import { Problem } from "../shell/problem.js";
import { h, verbatim } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { form } from "../ui/form.js";
import { plural } from "../ui/format.js";
import { fileFields, trainLike, whatTrainingMakes, whyRowsAreGone } from "./train-like.js";

export async function retrain(model, signal, { datasets }) {
  const { n_labelled: labelled } = await get(path`/models/${model.id}/live`, { query: { window: "week" }, signal });
  const tick = (name, attributes) => h("input", { type: "checkbox", name, ...attributes });
  const fromFile = tick("fromFile", { checked: labelled === 0, onchange: update });
  const file = h("fieldset", { class: "stack" }, fileFields(model, "Drop a file to train on"));
  const element = form(
    submit,
    h("fieldset", { class: "stack" },
      h("legend", { class: "unseen" }, "Rows to train on"),
      field("The rows that it was trained on", tick("original", { disabled: datasets.length === 0 }),
        datasets.length === 0 ? whyRowsAreGone(model) : datasets.map(({ id, name, n_rows: rows }, index) => [index > 0 && ", ", verbatim(name ?? id), ` (${plural(rows, "row")})`])),
      field("Its logged rows whose answers are known", tick("logged", { checked: labelled > 0, disabled: labelled === 0 }),
        labelled > 0 ? plural(labelled, "row") : "This version has none yet. The Monitor tab says how they arrive."),
      field("A new file", fromFile, "With the same columns. Rows that it shares with those above would count twice.")),
    file,
    h("div", { class: "actions" }, h("button", { class: "primary" }, "Retrain"), whatTrainingMakes(model)));

  function update() {
    file.hidden = file.disabled = !fromFile.checked;
  }

  function submit({ original, logged, fromFile: hasFile, ...upload }, _, replaced) {
    if (!original && !logged && !hasFile) throw new Problem({ detail: "Tick the rows to train on." });
    return trainLike(model, { datasets: original ? datasets : [], logged, upload: hasFile && upload }, element, replaced);
  }

  update();
  return h("section", { class: "card file-card" },
    h("div", { class: "stack tight" },
      h("h2", "Retrain like this model"),
      h("p", { class: "soft" }, "Train with the same settings on all the rows that you tick. Keep some recent rows back, to test the new version in its Compare tab.")),
    element);
}
