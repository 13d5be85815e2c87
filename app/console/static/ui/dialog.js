// A modal dialog that asks a question.

import { h, newId } from "./element.js";
import { form } from "./form.js";

/**
 * Resolves to true once `submit(values, signal)` has succeeded, and to false if the user backs out.
 * `signal` aborts when the user backs out or chooses another file.
 */
export function ask({ title, content, action, submit, danger = false }) {
  const id = newId();
  const cancel = () => dialog.close();
  const isTooLate = () => danger && dialog.querySelector("form").ariaBusy; // what it does cannot be taken back
  const dialog = h("dialog", { "aria-labelledby": id, oncancel: (event) => isTooLate() && event.preventDefault() },
    form(
      async (values, _, signal) => {
        await submit(values, signal);
        if (!signal.aborted) dialog.close("done");
      },
      h("h2", { id }, title),
      content,
      h("div", { class: "actions" },
        h("button", { type: "button", onclick: () => isTooLate() || cancel() }, "Cancel"),
        h("button", { class: danger ? "danger" : "primary" }, action))));
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("hashchange", cancel); // the Back button leaves the page that asked
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    removeEventListener("hashchange", cancel);
    if (dialog.returnValue !== "done") dialog.querySelector("form").dispatchEvent(new Event("reset"));
    dialog.remove();
    resolve(dialog.returnValue === "done");
  }));
}
