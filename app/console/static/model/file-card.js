// A card that sends a file to the model, and shows the result under it.

import { Problem } from "../shell/problem.js";
import { dropZone } from "../ui/dropzone.js";
import { fill, h } from "../ui/element.js";
import { optionField } from "../ui/fields.js";
import { fileOptionButtons, fileOptions } from "../ui/file-options.js";
import { form, reveal } from "../ui/form.js";

/**
 * `submit(values, remedy, signal)` gives the result, and may pass `remedy` to `notices`.
 * Choosing another file removes the result. That aborts `signal`, as does `leaving`.
 */
export function fileCard({ title, purpose, label, action, submit, extra, leaving }) {
  const result = h("div", { class: "stack result" });
  const fields = form(
    async (values, _, replaced) => {
      fill(result);
      try {
        const remedy = fileOptionButtons((name) => reveal(fields.elements.namedItem(name)));
        const content = await submit(values, remedy, AbortSignal.any([leaving, replaced]));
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

/** For a file whose answers are known. */
export function answersField({ task, target }) {
  return optionField(task === "anomaly" ? "Column that marks anomalies" : "Column of answers", h("input", { name: "target", placeholder: target }));
}
