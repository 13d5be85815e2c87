// Imports a model that was trained elsewhere.

import { post } from "../shell/api.js";
import { go, href } from "../shell/router.js";
import { ask } from "../ui/dialog.js";
import { dropZone } from "../ui/dropzone.js";
import { h } from "../ui/element.js";
import { field } from "../ui/fields.js";

export function importButton() {
  return h("button", { class: "small import", onclick: importModel }, "Import a model");
}

async function importModel() {
  let model;
  const imported = await ask({
    title: "Import a model",
    content: [
      dropZone({ label: "Model file", hint: "One that svmd exported, or that LIBSVM trained" }),
      field("Name", h("input", { name: "name" }), "Optional. The model becomes this name's next version."),
      h("details",
        h("summary", { class: "small" }, "For a LIBSVM model"),
        h("div", { class: "stack" },
          field("Range file", h("input", { name: "range_file", type: "file" }), "What svm-scale -s wrote, if the rows were scaled."),
          field("Features in a row", h("input", { name: "n_features", type: "number", placeholder: "Detect" })))),
    ],
    action: "Import",
    submit: async (form) => (model = await post("/models/import", { form })),
  });
  if (imported) go(href("models", model.id));
}
