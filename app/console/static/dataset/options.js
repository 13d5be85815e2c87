// The collapsed options for training and comparing.

import { FAMILIES } from "../job/families.js";
import { fill, h, verbatim } from "../ui/element.js";
import { field, optionField, select } from "../ui/fields.js";
import { columnPicker } from "./picker.js";

// When an option applies, by the form's values.
const when = {
  classification: ({ task }) => task === "classification",
  regression: ({ task }) => task === "regression",
  anomaly: ({ task }) => task === "anomaly",
  targeted: (values) => !when.anomaly(values),
  svm: (values) => !when.classification(values) || values.algorithm === "svm",
  boosted: (values) => when.classification(values) && values.algorithm === "adaboost",
  notBoosted: (values) => !when.boosted(values),
  tunable: (values) => when.targeted(values) && when.notBoosted(values),
  tuned: (values) => when.tunable(values) && values.tune,
  hasC: (values) => when.tunable(values) && !values.tune,
  hasEpsilon: (values) => when.regression(values) && !values.tune,
  hasGamma: (values) => when.svm(values) && values.kernel !== "linear" && !when.tuned(values),
  polynomial: (values) => when.svm(values) && values.kernel === "poly",
};

export const takesLandmarks = (values) => when.targeted(values) && when.svm(values) && ["rbf", "poly"].includes(values.kernel);

const METRICS = {
  classification: [
    ["accuracy", "Accuracy"], ["balanced_accuracy", "Balanced accuracy"], ["f1", "F1"], ["auc", "AUC"],
    ["average_precision", "Average precision (search only)"], ["log_loss", "Log loss (comparison only)"],
  ],
  regression: [["r2", "R²"], ["rmse", "Root mean squared error"], ["mae", "Mean absolute error"]],
};
const SCALES = [["", "Automatic"], ["standard", "Standard"], ["minmax", "Min to max"], ["none", "None"]];

const number = (name, attributes) => h("input", { name, type: "number", step: "any", ...attributes });
const tick = (name, checked = false) => h("input", { name, type: "checkbox", checked });

/** `update(values)` shows only the options that apply to those values. `keep(options)` lists those that have no field. */
export function optionFields({ columns, sparse }) {
  const conditions = new Map();
  const only = (condition, element) => conditions.set(element, condition) && element;
  const group = (legend, ...children) => h("fieldset", h("legend", legend), h("div", { class: "stack" }, children));
  const grid = (...children) => h("div", { class: "grid" }, children);
  const families = grid(Object.entries(FAMILIES).map(([name, title]) => field(title, tick(`family ${name}`, true))));
  const metric = select({ name: "metric" }, Object.values(METRICS).flat());
  const keptTicks = grid();
  const kept = group("Kept from before", keptTicks);

  function tickAll(label, checked) {
    const onclick = () => families.querySelectorAll("input").forEach((box) => (box.checked = checked));
    return h("button", { type: "button", class: "small", onclick }, label);
  }

  function forgetGamma() { // it is in the units of the scaled features
    element.querySelector("[name=gamma]").value = "";
  }

  /** Folds follow either groups or time, so choosing a column for one clears the `other`. */
  function foldColumn(name, other, label, hint) {
    function onchange({ target }) {
      if (target.value) element.querySelector(`[name=${other}]`).value = "";
    }
    const groups = [["Columns", columns.map((column) => column.name)]];
    return !sparse && columnPicker({ name, onchange }, "None", groups, (control) => optionField(label, control, hint));
  }

  const element = h("details", { class: "options" },
    h("summary", "Options"),
    group("Training",
      grid(
        only(when.classification, optionField("Learner", select({ name: "algorithm" }, [["svm", "SVM"], ["logistic_regression", "Logistic regression"], ["adaboost", "AdaBoost"]]))),
        only(when.anomaly, optionField("Share to flag", number("nu", { placeholder: "0.05" }), "0.05 flags about one ordinary row in 20.")),
        only(when.svm, optionField("Kernel", select({ name: "kernel" }, [["rbf", "Curved (RBF)"], ["linear", "Linear"], ["poly", "Polynomial"], ["sigmoid", "Sigmoid"]]))),
        only(when.hasC, optionField("C", number("C", { placeholder: "1" }), "Higher fits the rows more tightly.")),
        only(when.hasGamma, optionField("Gamma", number("gamma", { placeholder: "From the data" }), "Higher bends the boundary more.")),
        only(when.hasEpsilon, optionField("Epsilon", number("epsilon", { placeholder: "0.1" }), "Smaller errors cost nothing.")),
        only(when.regression, optionField("Intervals", number("coverage", { placeholder: "None" }), "0.9 gives a range that holds nine values in ten.")),
        only(when.polynomial, optionField("Degree", number("degree", { placeholder: "3" }))),
        only(takesLandmarks, optionField("Landmarks", number("landmarks", { placeholder: "None" }), "For large data, try 1000. Faster, and may be less accurate.")),
        only(when.boosted, optionField("Rounds", number("rounds", { placeholder: "200" }), "Each adds a small tree.")),
        only(when.boosted, optionField("Depth of a tree", number("depth", { placeholder: "1" }))),
        optionField("Scaling", select({ name: "scale", onchange: forgetGamma }, SCALES)),
        only(when.notBoosted, optionField("Tolerance", number("tol", { placeholder: "0.001" }), "Higher stops sooner."))),
      grid(
        only(when.tunable, optionField("Search for the best settings", tick("tune"), "Slower, and often more accurate.")),
        only(when.classification, probabilityField()),
        only(when.classification, balanceField()),
        only(when.boosted, optionField("Stop early", tick("early_stopping"), "Keeps only the rounds that help.")))),
    kept,
    group("Texts and dates",
      grid(
        optionField("Split texts into", select({ name: "analyzer" }, [["word", "Words"], ["char", "Characters"]]), "Characters suit languages without spaces."),
        optionField("Longest run", number("ngrams", { placeholder: "1 word or 3 characters" }), "With 2, “not good” counts as a phrase."),
        optionField("Use weekday, month and hour", tick("date_parts"), "Of each date, by the clock as written."))),
    group("Testing",
      grid(
        optionField("Folds", number("folds", { value: 5 }), "Each is held out in turn. Blank trains without a test."),
        foldColumn("group_column", "time_column", "Group column", "Rows that share a value are held out together."),
        foldColumn("time_column", "group_column", "Time column", "Rows are tested on a model of earlier ones."),
        only(when.targeted, optionField("Judge by", metric, "In a search or a comparison.")),
        optionField("Time limit in seconds", number("time_limit", { placeholder: "3600" })))),
    only(when.classification, group("Families to compare",
      families,
      h("div", { class: "row" }, tickAll("Tick all", true), tickAll("Untick all", false)))));

  function update(values) {
    for (const [option, applies] of conditions) {
      option.hidden = !applies(values);
      for (const control of option.querySelectorAll("[name]")) control.disabled = option.hidden;
    }
    const metrics = METRICS[values.task]?.map(([name]) => name);
    if (!metrics) return;
    for (const choice of metric.options) choice.hidden = choice.disabled = !metrics.includes(choice.value);
    if (!metrics.includes(metric.value)) metric.value = metrics[0];
  }

  function keep(options) {
    kept.hidden = !Object.keys(options).length;
    fill(keptTicks, Object.entries(options).map(([name, value]) =>
      field(h("code", name), tick(`kept ${name}`, true), verbatim(typeof value === "string" ? value : JSON.stringify(value)))));
  }
  return { element, update, keep };
}

export function probabilityField() {
  return optionField("Give probabilities", tick("probability"), "How sure the model is of each answer.");
}

export function balanceField() {
  return optionField("Balance the classes", tick("class_weight"), "A rare class counts as much as a common one.", "class_weight=balanced");
}
