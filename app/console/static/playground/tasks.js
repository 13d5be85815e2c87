// What the playground can fit, by the API's name for the task.
//
// `sliders` are the task's own settings, and `keys` names its lines. `look(fit, settings)` says how to draw the
// grid: the values that get a dashed line, and a tint for each value, from −1 for blue to 1 for orange.

import { count, figure } from "../ui/format.js";

const TOLERANCE = 1e-3; // the solver's: a point on an edge may lie this far outside it

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const below = (fit, limit) => count(fit?.functional_margins.filter((margin) => margin <= limit).length);

export const TASKS = {
  classification: {
    label: "Classification: two classes",
    classes: ["A", "B"],
    sliders: ["C"],
    keys: { boundary: "boundary", margin: "margins" },
    look: () => ({ dashed: [-1, 1], tint: (f) => clamp(f, -1, 1) }),
    figures: (fit) => [[below(fit, 0), "misclassified"], [figure(fit?.margin_width), "margin width"]],
  },
  regression: {
    label: "Regression: fit a tube",
    sliders: ["C", "epsilon"],
    keys: { boundary: "prediction", margin: "edges of the tube" },
    look: ({ axis }, { epsilon }) => ({
      dashed: [-epsilon, epsilon],
      tint: (height) => -clamp(0.5 + (epsilon - Math.abs(height)) / (axis[1] - axis[0]), 0, 1),
    }),
    figures: (fit) => [[below(fit, -TOLERANCE), "outside the tube"]],
  },
  anomaly: {
    label: "One class: unusual points",
    sliders: ["nu"],
    keys: { boundary: "boundary of the usual" },
    look({ grid }) {
      const peak = Math.max(...grid.flat(), TOLERANCE);
      return { dashed: [], tint: (f) => -clamp((3 * f) / peak, 0, 1) };
    },
    figures: (fit) => [[below(fit, -TOLERANCE), "unusual"]],
  },
};
