// The form that trains on a dataset, or compares the families on it.

import { startJob } from "../job/start.js";
import { Problem } from "../shell/problem.js";
import { h } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { clearProblems, form, generalProblem, setValues, showProblem, valuesOf } from "../ui/form.js";
import { draftOfModel, loadDraft, saveDraft } from "./draft.js";
import { suggestName } from "./names.js";
import { comparisonRequest, optionFields, trainingRequest } from "./options.js";
import { readAgain } from "./reread.js";
import { targetField } from "./target.js";

/** `explainFailure(problem)` shows a job's Problem beside its cause, which may be a column's kind or a file option. */
export function trainingForm(dataset, columns, { firstTarget, model }) {
  const target = dataset.sparse ? null : targetField(dataset);
  const options = optionFields();
  const compare = h("button", "Compare model families");
  const element = form(
    submit,
    h("div", { class: "essentials" },
      target?.element,
      field("Name of the model", h("input", { name: "name", value: suggestName(dataset.name) }), "Training again makes a new version."),
      h("div", { class: "row" }, h("button", { class: "primary" }, "Train"), compare)),
    generalProblem(),
    options.element);

  function update() {
    options.update(valuesOf(element));
    const values = valuesOf(element); // read again, since `tune` may have been enabled or disabled
    options.update(values);
    target?.update(values.target);
    columns.setTarget(values.target);
  }

  async function submit(values, button) {
    saveDraft(dataset, { values, corrections: columns.corrections() });
    clearProblems(columns.element);
    const source = { dataset_id: dataset.id, ...columns.options() };
    try {
      if (button === compare) await startJob("/compare", { ...source, ...comparisonRequest(values) }, element);
      else await startJob("/train", { ...source, ...trainingRequest(values) }, element);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      explain(error);
    }
  }

  function explain(problem) {
    if (["decimal", "date_order"].includes(problem.field)) readAgain(dataset, problem);
    else if (!columns.explain(problem)) showProblem(element, problem);
  }

  const defaults = { ...valuesOf(element), target: firstTarget };
  const draft = model ? draftOfModel(model, dataset, defaults) : loadDraft(dataset) ?? { values: defaults, corrections: [] };
  setValues(element, { kernel: "rbf", ...draft.values });
  options.element.open = Boolean(model);
  columns.restore(draft.corrections);
  element.addEventListener("change", update);
  update();
  return {
    element,
    explainFailure(problem) {
      options.element.open = true;
      explain(problem);
    },
  };
}
