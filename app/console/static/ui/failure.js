// What stands in for content that could not be loaded.

import { get } from "../shell/api.js";
import { h } from "./element.js";
import { generalProblem } from "./form.js";

const RETRY_MS = 2000;

/** The Problem, and a button that calls `retry`. */
export function failure(problem, retry) {
  return h("div", { class: "stack failure" }, generalProblem(problem.detail), h("div", { class: "row" }, retryButton(problem, retry)));
}

/** If the service is away, the button also acts by itself once the service is back. */
export function retryButton({ code }, retry) {
  const button = h("button", { type: "button", onclick: () => retry() }, "Try again");
  async function watch() {
    if (!button.isConnected) return;
    const isBack = await get("/health/live").then(() => true, () => false);
    if (!isBack) setTimeout(watch, RETRY_MS);
    else if (button.isConnected) retry();
  }
  if (code === "unreachable") setTimeout(watch, RETRY_MS);
  return button;
}
