// Trains a new version with a model's settings, on stored datasets, its logged rows or a file.

import { storeFile } from "../dataset/store.js";
import { startJob } from "../job/start.js";
import { path, post, remove } from "../shell/api.js";
import { Problem, wasAborted } from "../shell/problem.js";
import { dropZone } from "../ui/dropzone.js";
import { h, verbatim } from "../ui/element.js";
import { fileOptions } from "../ui/file-options.js";
import { form, setValues } from "../ui/form.js";
import { modelTitle } from "../ui/format.js";

// The ends of the API's messages that advise options which these forms lack.
const ADVICE = / This [^.]+ was inherited from model .*|, or train without them: .*(?=\.$)/s;

export function whyRowsAreGone(model) {
  return model.dataset_ids ? "A dataset that this model was trained on has been deleted." : "The rows that this model was trained on are not stored here.";
}

export function whatTrainingMakes({ name }) {
  return h("p", { class: "hint" }, name ? ["It becomes the newest version of ", verbatim(name), ". No alias moves."] : "It becomes a new model. This one stays as it is.");
}

/** A file, to be read as the model's own was unless the user says otherwise. */
export function fileFields(model, label) {
  const options = fileOptions();
  setValues(options, { ...model.request, format: null });
  return [dropZone({ label, hint: "or click to choose one" }), h("details", h("summary", "How to read the file"), options)];
}

/** Trains on the model's own rows with `changes()` to its settings. It asks for the file if they are gone. */
export function sameRowsForm(model, datasets, action, changes) {
  const isGone = datasets.length === 0;
  const element = form(
    (values, _, signal) => trainLike(model, { datasets, upload: isGone && values, changes: changes() }, element, signal),
    isGone && [
      h("p", { class: "callout" }, whyRowsAreGone(model), " Choose the same file again. Other rows would give other counts."),
      fileFields(model, "Drop the file that it was trained on"),
    ],
    h("div", { class: "actions" }, h("button", { class: "primary" }, action), whatTrainingMakes(model)));
  return element;
}

/** `upload` holds a file and its options. New rows are stored as datasets, so that the new version can be retrained too. */
export async function trainLike(model, { datasets, logged, upload, changes }, origin, signal) {
  const added = [];
  try {
    if (logged) added.push(await post("/datasets", { json: { feedback: model.id, name: `Logged rows of ${modelTitle(model)}` } }));
    if (upload) added.push(await storeFile(upload, signal));
    signal.throwIfAborted();
    await startJob("/train", { like: model.id, dataset_ids: [...datasets, ...added].map(({ id }) => id), ...changes }, origin);
  } catch (error) {
    const isRefusal = error instanceof Problem && error.status < 500; // after any other failure, the job may exist
    if (isRefusal || wasAborted(error)) await Promise.allSettled(added.map(({ id }) => remove(path`/datasets/${id}`)));
    throw isRefusal ? new Problem({ ...error, detail: reworded(error, [...datasets, ...added]) }) : error;
  }
}

function reworded({ code, detail }, datasets) {
  if (code === "dataset_not_found") return "A dataset that this model was trained on has just been deleted. Reload the page, and choose a file instead.";
  if (code === "no_labelled_rows") return "The logged rows have just been erased. Choose other rows.";
  return datasets.reduce((text, { id, name }) => text.replaceAll(id, () => name ?? id), detail.replace(ADVICE, ""));
}
