// Imports a model that was trained elsewhere.

import { go, href } from "../shell/router.js";
import { create } from "../shell/undoable.js";
import { ask } from "../ui/dialog.js";
import { dropZone } from "../ui/dropzone.js";
import { h } from "../ui/element.js";
import { field } from "../ui/fields.js";

// An export is named as in "churn-3.svmd", and a browser may add " (1)".
const EXPORTED = /^([A-Za-z][\w.-]{0,63}?)(-\d+)?( ?\(\d+\))?\.(svmd|model)(\.gz)?$/;

export function importButton() {
  return h("button", { class: "small import", onclick: importModel }, "Import a model");
}

async function importModel() {
  let model;
  const name = h("input", { name: "name" });
  const zone = dropZone({ label: "Model file", hint: "One that svmd exported, or that LIBSVM trained" });
  // The file does not hold the model's name. A default value gives way to one that the user typed.
  zone.addEventListener("change", ({ target }) => (name.defaultValue = EXPORTED.exec(target.files[0]?.name ?? "")?.[1] ?? ""));
  const imported = await ask({
    title: "Import a model",
    content: [
      zone,
      field("Name", name, "Optional. The model becomes this name's next version."),
      h("details",
        h("summary", { class: "small" }, "For a LIBSVM model"),
        h("div", { class: "stack" },
          field("Range file", h("input", { name: "range_file", type: "file" }), "What svm-scale -s wrote, if the rows were scaled."),
          field("Features in a row", h("input", { name: "n_features", type: "number", placeholder: "Detect" })))),
    ],
    action: "Import",
    submit: async (form, signal) => (model = await create("/models/import", "/models", { form, signal })),
  });
  if (imported) go(href("models", model.id));
}
