// The task, the kernel and their settings.

import { h, newId } from "../ui/element.js";
import { field, select } from "../ui/fields.js";
import { figure } from "../ui/format.js";
import { TASKS } from "./tasks.js";

const KERNELS = [["rbf", "RBF: any smooth shape"], ["linear", "Linear: a straight line"], ["poly", "Polynomial: a cubic curve"], ["sigmoid", "Sigmoid"]];

/** `values()` gives them as POST /playground takes them. */
export function settings(oninput) {
  const task = select({ name: "task", oninput: showSliders }, Object.entries(TASKS).map(([name, { label }]) => [name, label]));
  const kernel = select({ name: "kernel" }, KERNELS, "rbf");
  const ofTasks = {
    C: slider("C", "C", [-2, 4, 1], "The price of a point beyond its margin or tube. Low gives a simple shape, and high a tight fit."),
    epsilon: slider("epsilon", "Epsilon", [-2, -0.3, -1], "How far the tube reaches above and below the prediction. A point inside it costs nothing."),
    nu: slider("nu", "Nu", [-2, -0.1, -1], "The greatest share of the points that may be called unusual."),
  };
  const gamma = slider("gamma", "Gamma", [-1, 2, 0.5], "How local each point's pull is. Low gives a smooth shape, and high one that wraps single points.");
  kernel.addEventListener("input", () => (gamma.input.disabled = kernel.value === "linear"));

  function showSliders() {
    for (const [name, { element }] of Object.entries(ofTasks)) element.hidden = !TASKS[task.value].sliders.includes(name);
  }
  showSliders();
  return {
    element: h("div", { class: "stack", oninput },
      field("Task", task), field("Kernel", kernel), Object.values(ofTasks).map(({ element }) => element), gamma.element),
    values: () => ({
      task: task.value,
      kernel: kernel.value,
      ...Object.fromEntries(TASKS[task.value].sliders.map((name) => [name, ofTasks[name].value()])),
      gamma: gamma.input.disabled ? undefined : gamma.value(),
      coef0: kernel.value === "poly" ? 1 : undefined,
    }),
  };
}

/** A logarithmic slider. */
function slider(name, label, [min, max, start], hint) {
  const input = h("input", { type: "range", id: newId(), name, min, max, step: 0.05, value: start, oninput: show });
  const reading = h("span", { class: "reading", "aria-hidden": true });
  const value = () => Number((10 ** input.valueAsNumber).toPrecision(2));
  function show() {
    input.ariaValueText = reading.textContent = figure(value());
  }
  show();
  const element = field(label, input, hint);
  element.classList.add("slider");
  element.append(reading);
  return { element, input, value };
}
