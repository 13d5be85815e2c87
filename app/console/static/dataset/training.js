// The form that trains on a dataset, or compares the families on it.

import { startJob } from "../job/start.js";
import { Problem } from "../shell/problem.js";
import { announce, h } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { clearProblems, form, generalProblem, reveal, setValues, showProblem, stateOf, valuesOf } from "../ui/form.js";
import { loadDraft, saveDraft, saveModelChoices } from "./draft.js";
import { checkName, datasetTitle, suggestName } from "./names.js";
import { offerList } from "./offers.js";
import { optionFields } from "./options.js";
import { comparisonRequest, trainingRequest } from "./requests.js";
import { readAgain } from "./reread.js";
import { draftOfJob, draftOfModel } from "./restore.js";
import { targetFields } from "./target.js";

/** Starts from the settings of the `job` or the `model`, or else from the draft, and then takes the `overrides`. */
export function trainingForm(dataset, columns, { job, model, overrides }) {
  const target = targetFields(dataset);
  const options = optionFields(dataset);
  const offers = offerList(dataset, accept);
  const compare = h("button", "Compare model families");
  const element = form(
    submit,
    h("div", { class: "essentials" },
      target.elements,
      field("Name of the model", h("input", { name: "name", value: suggestName(datasetTitle(dataset)) }), "Training again makes a new version."),
      h("div", { class: "row" }, h("button", { class: "primary" }, "Train"), compare)),
    generalProblem(),
    offers.element,
    options.element);
  const defaults = stateOf(element);
  const fields = Object.keys(defaults);
  const { values: restored, corrections, kept } = firstDraft();
  const control = (name) => element.querySelector(`[name="${name}"]`);

  function firstDraft() {
    if (job) return draftOfJob(job, fields);
    return model ? draftOfModel(model, dataset, fields) : loadDraft(dataset);
  }

  function save() {
    saveDraft(dataset, { values: stateOf(element), corrections: columns.corrections(), kept });
  }

  function update() {
    target.update();
    options.update(stateOf(element));
    const values = valuesOf(element);
    compare.hidden = values.task !== "classification";
    offers.update(values);
    columns.setRoles(values);
    save();
  }

  /** As if the user had chosen it, so that the fields that depend on it follow. */
  function set(name, value) {
    control(name).value = value;
    control(name).dispatchEvent(new Event("change", { bubbles: true }));
  }

  function accept(name, value) {
    set(name, value);
    reveal(control(name));
    announce("It is set, under Options");
  }

  async function submit(values, button) {
    checkName(values.name);
    clearProblems(columns.element);
    const [route, request] = button === compare ? ["/compare", comparisonRequest] : ["/train", trainingRequest];
    try {
      const started = await startJob(route, { ...request(dataset, values, kept), ...columns.options() }, element);
      if (button === compare) saveModelChoices(started, values);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      explain(error);
    }
  }

  /** The cause may be a file option, a column's kind or an option that was kept. */
  function explain(problem) {
    const keptField = `kept ${problem.field}`;
    if (["decimal", "date_order"].includes(problem.field)) readAgain(dataset, problem);
    else if (valuesOf(element)[keptField]) showProblem(element, { ...problem, field: keptField });
    else if (!columns.explain(problem)) showProblem(element, problem);
  }

  const { dataset_ids: datasetIds, ...keptOptions } = kept;
  if (datasetIds) offers.element.before(allDatasetsField(datasetIds));
  options.keep(keptOptions);
  setValues(element, { ...stateOf(element), ...restored });
  columns.restore(corrections);
  options.element.open = Boolean(job || model) || Object.keys(keptOptions).length > 0;
  element.addEventListener("input", save);
  element.addEventListener("change", update);
  columns.element.addEventListener("change", save);
  update();
  const overridden = Object.keys(overrides).filter((name) => fields.includes(name));
  for (const name of overridden) set(name, overrides[name]);
  // Deferred until the page is shown and can take the focus.
  if (job?.error) setTimeout(() => explain(job.error));
  else if (options.element.open && overridden.length) setTimeout(() => reveal(control(overridden[0])));
  return element;
}

function allDatasetsField({ length }) {
  return field(`Use all ${length} datasets, as before`, h("input", { name: "kept dataset_ids", type: "checkbox", checked: true }),
    "This page shows only the first. Untick this to use that one alone.");
}
