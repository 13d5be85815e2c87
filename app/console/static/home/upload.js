// The form that takes a file and leads to its preview.

import { storeFile } from "../dataset/store.js";
import { go, href } from "../shell/router.js";
import { dropZone } from "../ui/dropzone.js";
import { announce, h } from "../ui/element.js";
import { fileOptions } from "../ui/file-options.js";
import { form, generalProblem } from "../ui/form.js";

export function uploadForm() {
  const element = form(
    async (values, _, signal) => {
      announce("Reading the file");
      const { id } = await storeFile(values, signal);
      if (element.isConnected) go(href("datasets", id));
    },
    dropZone({
      label: "Drop a file here, or choose one",
      hint: "CSV, Excel, Parquet, JSON, ARFF or LIBSVM, just as it is",
      submits: true,
    }),
    generalProblem(),
    h("details",
      h("summary", { class: "small" }, "File options"),
      h("div", { class: "card stack" }, fileOptions(), h("div", { class: "row" }, h("button", { class: "primary" }, "Read the file")))));
  element.classList.add("upload");
  return element;
}
