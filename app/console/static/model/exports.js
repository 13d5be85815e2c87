// The model as a file, in each format.

import { download, path } from "../shell/api.js";
import { h } from "../ui/element.js";
import { form } from "../ui/form.js";

const FORMATS = [
  ["svmd", "svmd", "The whole model, with its preparation and diagnostics. Keep it as a backup, or import it into another svmd."],
  ["onnx", "ONNX", "Predicts without svmd, wherever ONNX Runtime runs. The preparation of the columns is inside."],
  ["libsvm", "LIBSVM model", "A bare model file, for svm-predict and the libraries that read its format."],
  ["libsvm-range", "LIBSVM scaling", "The scaling that goes with the LIBSVM model, for svm-scale -r."],
];

export function exports(model, signal) {
  return h("div", { class: "grid formats" }, FORMATS.map(([format, title, purpose]) =>
    h("section", { class: "card", "aria-label": title },
      form(() => download("GET", path`/models/${model.id}/export`, { query: { format }, signal }),
        h("div", { class: "stack tight" }, h("h2", title), h("p", { class: "soft" }, purpose)),
        h("div", { class: "actions" }, h("button", { "aria-label": `Download ${title}` }, "Download"))))));
}
