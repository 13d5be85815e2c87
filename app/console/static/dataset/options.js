// The collapsed options for training and comparing, and the requests built from them.

import { FAMILIES, METRICS } from "../job/families.js";
import { Problem } from "../shell/problem.js";
import { h } from "../ui/element.js";
import { field, optionField, select } from "../ui/fields.js";

const when = {
  svm: ({ algorithm }) => algorithm === "svm",
  tunable: (values) => !when.boosted(values),
  boosted: ({ algorithm }) => algorithm === "adaboost",
  priced: (values) => when.tunable(values) && !values.tune,
  curved: (values) => when.svm(values) && values.kernel !== "linear" && !values.tune,
  definite: (values) => when.svm(values) && ["rbf", "poly"].includes(values.kernel),
  polynomial: (values) => when.svm(values) && values.kernel === "poly",
};

const SCALES = [["", "Automatic"], ["standard", "Standard"], ["minmax", "Min to max"], ["none", "None"]];

const number = (name, attributes) => h("input", { name, type: "number", step: "any", ...attributes });
const tick = (name, checked = false) => h("input", { name, type: "checkbox", checked });

/** `update(values)` shows only the options that apply to those values. */
export function optionFields() {
  const conditions = new Map();
  const only = (condition, element) => conditions.set(element, condition) && element;
  const group = (legend, ...children) => h("fieldset", h("legend", legend), h("div", { class: "stack" }, children));
  const grid = (...children) => h("div", { class: "grid" }, children);
  const families = grid(Object.entries(FAMILIES).map(([name, title]) => field(title, tick(`family ${name}`, true))));

  function tickAll(label, checked) {
    const onclick = () => families.querySelectorAll("input").forEach((box) => (box.checked = checked));
    return h("button", { type: "button", class: "small", onclick }, label);
  }

  function forgetGamma() { // it is in the units of the scaled features
    element.querySelector("[name=gamma]").value = "";
  }

  const element = h("details", { class: "options" },
    h("summary", "Options"),
    group("Training",
      grid(
        optionField("Learner", select({ name: "algorithm" }, [["svm", "SVM"], ["logistic_regression", "Logistic regression"], ["adaboost", "AdaBoost"]])),
        only(when.svm, optionField("Kernel", select({ name: "kernel" }, [["rbf", "Curved (RBF)"], ["linear", "Linear"], ["poly", "Polynomial"], ["sigmoid", "Sigmoid"]]))),
        only(when.priced, optionField("C", number("C", { placeholder: "1" }), "Higher fits the rows more tightly.")),
        only(when.curved, optionField("Gamma", number("gamma", { placeholder: "From the data" }), "Higher bends the boundary more.")),
        only(when.polynomial, optionField("Degree", number("degree", { placeholder: "3" }))),
        only(when.definite, optionField("Landmarks", number("landmarks", { placeholder: "None" }), "For large data, try 1000. Faster, and may be less accurate.")),
        only(when.boosted, optionField("Rounds", number("rounds", { placeholder: "200" }), "Each adds a small tree.")),
        only(when.boosted, optionField("Depth of a tree", number("depth", { placeholder: "1" }))),
        optionField("Scaling", select({ name: "scale", onchange: forgetGamma }, SCALES)),
        only(when.tunable, optionField("Tolerance", number("tol", { placeholder: "0.001" }), "Higher stops sooner."))),
      grid(
        only(when.tunable, optionField("Search for the best settings", tick("tune"), "Slower, and often more accurate.")),
        optionField("Give probabilities", tick("probability"), "How sure the model is of each answer."),
        optionField("Balance the classes", tick("class_weight"), "A rare class counts as much as a common one.", "class_weight=balanced"),
        only(when.boosted, optionField("Stop early", tick("early_stopping"), "Keeps only the rounds that help.")))),
    group("Texts and dates",
      grid(
        optionField("Split texts into", select({ name: "analyzer" }, [["word", "Words"], ["char", "Characters"]]), "Characters suit languages without spaces."),
        optionField("Longest run", number("ngrams", { placeholder: "1 word or 3 characters" }), "With 2, “not good” counts as a phrase."),
        optionField("Use weekday, month and hour", tick("date_parts"), "Of each date, by the clock as written."))),
    group("Testing",
      grid(
        optionField("Folds", number("folds", { value: 5 }), "Each is held out in turn. Blank trains without a test."),
        optionField("Judge by", select({ name: "metric" }, Object.entries(METRICS).filter(([name]) => name !== "log_loss")), "In a search or a comparison."),
        optionField("Time limit in seconds", number("time_limit", { placeholder: "3600" })))),
    group("Families to compare",
      families,
      h("div", { class: "row" }, tickAll("Tick all", true), tickAll("Untick all", false))));

  function update(values) {
    for (const [option, applies] of conditions) {
      option.hidden = option.querySelector("[name]").disabled = !applies(values);
    }
  }
  return { element, update };
}

export function trainingRequest({ class_weight, metric, ...values }) {
  const options = Object.entries(values).filter(([name]) => !name.startsWith("family "));
  return { ...Object.fromEntries(options), class_weight: class_weight && "balanced", metric: values.tune && metric };
}

export function comparisonRequest(values) {
  const families = Object.keys(FAMILIES).filter((name) => values[`family ${name}`]);
  if (!families.length) throw new Problem({ field: "family svm", detail: "Tick the families to compare." });
  const { target, folds, metric, scale, time_limit, analyzer, ngrams, date_parts } = values;
  return { target, folds, metric, scale, time_limit, analyzer, ngrams, date_parts, families };
}
