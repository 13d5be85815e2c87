// The kernel, C and gamma.

import { h, newId } from "../ui/element.js";
import { field, select } from "../ui/fields.js";
import { figure } from "../ui/format.js";

const KERNELS = [["rbf", "RBF: any smooth shape"], ["linear", "Linear: a straight line"], ["poly", "Polynomial: a cubic curve"], ["sigmoid", "Sigmoid"]];

/** `values()` gives them as POST /playground takes them. */
export function settings(oninput) {
  const kernel = select({ name: "kernel" }, KERNELS, "rbf");
  const C = slider("C", "C", [-2, 4, 1], "The price of a point on the wrong side of its margin. Low gives a wide margin, and high a tight fit.");
  const gamma = slider("gamma", "Gamma", [-1, 2, 0.5], "How local each point's pull is. Low gives a smooth boundary, and high one that wraps single points.");
  kernel.addEventListener("input", () => (gamma.input.disabled = kernel.value === "linear"));
  return {
    element: h("div", { class: "stack", oninput }, field("Kernel", kernel), C.element, gamma.element),
    values: () => ({
      kernel: kernel.value,
      C: C.value(),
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
