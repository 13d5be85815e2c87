// Turns the request of a job or a model back into a draft.

import { FAMILIES } from "../job/families.js";
import { READ_AS } from "../shell/controls.js";
import { loadModelChoices } from "./draft.js";

// A request spells out these defaults, which the form leaves blank. False is always a default.
const DEFAULTS = {
  C: 1, gamma: "scale", degree: 3, coef0: 0, tol: 0.001, loss: "hinge", multiclass: "ovo", epsilon: 0.1, rounds: 200,
  depth: 1, learning_rate: 1, patience: 50, scale: "auto", time_limit: 3600, time_gap: 0, seed: 0,
};

/** `fields` are the names of the form's controls. */
export function draftOfJob(job, fields) {
  const draft = draftOfRequest({ ...subjectOf(job), ...(job.request ?? { target: job.target, folds: 5 }) }, fields);
  if (job.kind === "compare") Object.assign(draft.values, loadModelChoices(job));
  return draft;
}

export function draftOfModel(model, dataset, fields) {
  return draftOfRequest({ ...subjectOf(model), ...(model.request ?? guessRequest(model, dataset)) }, fields);
}

/** What a recorded request leaves out. A single dataset needs no mention, since the page is its own. */
function subjectOf({ name, dataset_ids: ids }) {
  return { name, dataset_ids: ids?.length > 1 ? ids : null };
}

function draftOfRequest({ families, ...request }, fields) {
  const draft = { values: { folds: "" }, corrections: [], kept: {} };
  for (const [name, value] of Object.entries(request)) {
    if (isDefault(name, value)) continue;
    if (name in READ_AS) draft.corrections.push(...value.map((column) => [column, name]));
    else if (fields.includes(name) && fitsField(name, value, request)) draft.values[name] = value;
    else draft.kept[name] = value;
  }
  if (families?.length) for (const name of Object.keys(FAMILIES)) draft.values[`family ${name}`] = families.includes(name);
  return draft;
}

function isDefault(name, value) {
  return value == null || value === DEFAULTS[name] || value.length === 0 || (value === false && name !== "keep_case");
}

function fitsField(name, value, { task }) {
  if (name === "gamma") return typeof value === "number";
  if (name === "class_weight") return value === "balanced";
  return name !== "nu" || task === "anomaly";
}

/** For a model that 0.1.0 trained, which records no request. */
function guessRequest({ target, algorithm, parameters, validation, tuning, columns }, dataset) {
  const request = { ...parameters, target, algorithm, folds: validation?.folds, tune: Boolean(tuning), metric: tuning?.metric };
  const inferred = new Map(dataset.columns.map(({ name, kind }) => [name, kind]));
  for (const { name, kind, role } of columns ?? []) {
    if (role === "weight") request.weight_column = name;
    else if (role === "ignored") (request.ignore ??= []).push(name);
    else if (role === "feature" && kind !== inferred.get(name) && kind in READ_AS) (request[kind] ??= []).push(name);
  }
  return request;
}
