// Imports a model that was trained elsewhere.

import { checkName } from "../dataset/names.js";
import { go, href } from "../shell/router.js";
import { upload } from "../shell/uploads.js";
import { ask } from "../ui/dialog.js";
import { dropZone } from "../ui/dropzone.js";
import { h } from "../ui/element.js";
import { field } from "../ui/fields.js";

// An export is named as in "churn-3.svmd", and a browser may add " (1)".
const EXPORTED = /^([A-Za-z][\w.-]{0,63}?)(-\d+)?( ?\(\d+\))?\.(svmd|model)(\.gz)?$/;
// An archive holds its model's name as the zip's comment, which follows the 22 bytes of the end record.
const ZIP_COMMENT = /PK\x05\x06.{18}([A-Za-z][\w.-]{0,63})$/s;

export function importButton() {
  return h("button", { class: "small import", onclick: importModel }, "Import a model");
}

async function importModel() {
  let model;
  const name = h("input", { name: "name" });
  const zone = dropZone({ label: "Model file", hint: "One that svmd exported, or that LIBSVM trained" });
  zone.addEventListener("change", async ({ target }) => {
    const [file] = target.files;
    const suggested = file ? await nameOf(file) : "";
    if (file === target.files[0]) name.defaultValue = suggested; // a name that the user typed stays
  });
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
    async submit(form, signal) {
      checkName(form.name);
      model = await upload("/models/import", "/models", { form, signal });
    },
  });
  if (imported) go(href("models", model.id));
}

/** The name that the file holds, or else the one that it was saved under, or "". */
async function nameOf(file) {
  const end = new TextDecoder("latin1").decode(await file.slice(-(22 + 64)).arrayBuffer());
  return (ZIP_COMMENT.exec(end) ?? EXPORTED.exec(file.name))?.[1] ?? "";
}
