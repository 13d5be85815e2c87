// Content that may fail to load, and what then stands in for it.

import { get } from "../shell/api.js";
import { Problem, wasAborted } from "../shell/problem.js";
import { fill, h } from "./element.js";
import { generalProblem } from "./form.js";

const RETRY_MS = 2000;

/** Fills `holder` with what `render()` gives, and meanwhile with the words `waiting`. `holder` must be able to take the focus. */
export async function loadInto(holder, waiting, render) {
  if (holder.contains(document.activeElement)) holder.focus({ preventScroll: true }); // the retry button is about to be removed
  fill(holder, h("p", { class: "soft working" }, waiting));
  try {
    fill(holder, await render());
  } catch (error) {
    if (error instanceof Problem) fill(holder, failure(error, () => loadInto(holder, waiting, render)));
    else if (!wasAborted(error)) throw error;
  }
}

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
