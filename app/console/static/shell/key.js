// The API key: asked for when needed, and kept in session storage until the tab closes.

import { ask } from "../ui/dialog.js";
import { h } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { showProblem } from "../ui/form.js";
import { Problem } from "./problem.js";

const STORED = "svmd.key";
const forget = h("button", { class: "quiet", hidden: !currentKey(), onclick: forgetKey }, "Forget key");
document.querySelector(".masthead nav").append(forget);
let asking = null;

export function currentKey() {
  return sessionStorage.getItem(STORED);
}

/** Resolves to whether a key was given. Requests that are refused together share one prompt. */
export function askForKey(refusal) {
  asking ??= prompt(refusal).finally(() => (asking = null));
  return asking;
}

function prompt(refusal) {
  const input = h("input", { name: "key", type: "password", required: true, autocomplete: "off" });
  const control = field("API key", input, "It is kept until you close this tab.");
  if (currentKey()) showProblem(control, { field: "key", detail: refusal.detail });
  return ask({
    title: "This service needs a key",
    content: [h("p", { class: "soft" }, "Whoever runs the service can give you one."), control],
    action: "Continue",
    submit({ key = "" }) {
      if (!/^[!-~]+$/.test(key.trim())) {
        throw new Problem({ field: "key", detail: "A key has only ASCII letters, digits and signs, and no spaces." });
      }
      sessionStorage.setItem(STORED, key.trim());
      forget.hidden = false;
    },
  });
}

function forgetKey() {
  sessionStorage.removeItem(STORED);
  location.reload();
}
