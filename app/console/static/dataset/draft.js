// Keeps what was chosen in a dataset's form, so that it survives leaving the page.
//
// A draft is `{ values, corrections, kept }`: the values of the fields, where they are known,
// `[column, option]` for each kind that was corrected, and the options of an earlier request that have no field.

import { datasetTitle, suggestName } from "./names.js";

const COLUMN_FIELDS = ["target", "group_column", "time_column"];
const draftKey = ({ id }) => `svmd.draft.${id}`;
const jobKey = ({ id }) => `svmd.job.${id}`;

export function loadDraft(dataset) {
  return { values: {}, corrections: [], kept: {}, ...JSON.parse(sessionStorage.getItem(draftKey(dataset))) };
}

export function saveDraft(dataset, draft) {
  sessionStorage.setItem(draftKey(dataset), JSON.stringify(draft));
}

/** Leaves behind the columns that the new dataset lacks, and a name that was only suggested. */
export function copyDraft(from, to) {
  const { values, corrections, kept } = loadDraft(from);
  const isLost = (name) => from.columns.some((column) => column.name === name) && !to.columns.some((column) => column.name === name);
  for (const field of COLUMN_FIELDS) if (isLost(values[field])) delete values[field];
  if (values.name === suggestName(datasetTitle(from))) delete values.name;
  delete kept.dataset_ids;
  saveDraft(to, { values, corrections: corrections.filter(([name]) => !isLost(name)), kept });
}

/** A comparison's request has no place for these choices, which are for the model that follows it. */
export function saveModelChoices(job, { name, probability, class_weight }) {
  localStorage.setItem(jobKey(job), JSON.stringify({ name, probability, class_weight }));
}

export function loadModelChoices(job) {
  return JSON.parse(localStorage.getItem(jobKey(job))) ?? {};
}
