// Forms that show a Problem's detail beside the field that caused it, or else above the buttons.

import { latest } from "../shell/latest.js";
import { Problem, wasAborted } from "../shell/problem.js";
import { h } from "./element.js";

/**
 * `submit(values, button, signal)` may be async and may throw a Problem. `values` has the named, enabled controls
 * that are not blank: a number for a number or range, true for a ticked box, a File, or else text.
 * `signal` aborts when another file is chosen, or the form is reset.
 * Put the buttons in an element of the class `actions`.
 */
export function form(submit, ...children) {
  const element = h("form", { class: "stack", onsubmit }, children);
  const nextSignal = latest();
  element.addEventListener("reset", abandon);
  element.addEventListener("change", ({ target }) => target.type === "file" && abandon(), true);
  element.addEventListener("invalid", ({ target }) => unfold(target), true);
  element.addEventListener("input", ({ target }) => target.ariaInvalid && clearProblems(target.closest(".field")));
  if (!element.querySelector(".problem.general")) {
    const actions = element.querySelector(".actions");
    if (actions) actions.before(generalProblem());
    else element.append(generalProblem());
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    clearProblems(element);
    element.ariaBusy = "true"; // a disabled button would lose the focus
    event.submitter?.classList.add("working");
    const signal = nextSignal();
    try {
      await submit(valuesOf(element), event.submitter, signal);
    } catch (error) {
      if (!(error instanceof Problem || wasAborted(error))) throw error;
      if (error instanceof Problem && !signal.aborted) showProblem(element, error);
    } finally {
      if (!signal.aborted) rest();
    }
  }

  function abandon() {
    nextSignal();
    rest();
  }

  function rest() {
    element.ariaBusy = null;
    element.querySelector("button.working")?.classList.remove("working");
  }
  return element;
}

/** The place for a Problem that no field caused. A form adds one above its buttons unless it is given one. */
export function generalProblem(detail) {
  return h("p", { class: "problem general", role: "alert" }, detail);
}

export function valuesOf(container) {
  return Object.fromEntries(controlsOf(container)
    .map((control) => [control.name, valueOf(control)])
    .filter(([, value]) => value !== undefined));
}

/** As `valuesOf`, but also of the controls that are blank or disabled, and without converting numbers. */
export function stateOf(container) {
  return Object.fromEntries([...container.querySelectorAll("[name]:not([type=file])")]
    .map((control) => [control.name, control.type === "checkbox" ? control.checked : control.value]));
}

/** The reverse of `valuesOf` and of `stateOf`. */
export function setValues(container, values) {
  for (const control of container.querySelectorAll("[name]:not([type=file])")) {
    if (control.type === "checkbox") control.checked = Boolean(values[control.name]);
    else control.value = values[control.name] ?? "";
  }
}

export function showProblem(container, problem) {
  const { field, detail, original } = new Problem(problem);
  for (const advised of advisedControls(container, original)) unfold(advised);
  const control = controlsOf(container).find(({ name }) => name === field);
  const beside = control?.closest(".field")?.querySelector(".problem");
  (beside ?? container.querySelector(".problem.general")).textContent = detail;
  if (!beside) return;
  control.ariaInvalid = "true";
  reveal(control);
}

/** The controls that a message of the API names, as in "send header=true" or "name it in `sheet`". */
export function advisedControls(container, message) {
  const names = [...message.matchAll(/\b(\w+)=|`(\w+)`/g)].map(([, set, quoted]) => set ?? quoted);
  return controlsOf(container).filter(({ name }) => names.includes(name));
}

export function reveal(control) {
  unfold(control);
  control.focus();
}

export function clearProblems(container) {
  for (const problem of container.querySelectorAll(".problem")) problem.textContent = "";
  for (const control of container.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

function unfold(control) {
  control.closest("details")?.setAttribute("open", "");
}

function controlsOf(container) {
  return [...container.querySelectorAll(":is(input, select, textarea)[name]:enabled")];
}

function valueOf(control) {
  if (control.type === "file") return control.files[0];
  if (control.type === "checkbox") return control.checked || undefined;
  if (control.value === "" || (control.type === "radio" && !control.checked)) return undefined;
  return ["number", "range"].includes(control.type) ? control.valueAsNumber : control.value;
}
