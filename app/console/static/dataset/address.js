// Addresses that open a dataset's form with the settings of a model or a job.

import { href } from "../shell/router.js";

// A warning has no field for its column, so the column is read from the advice.
const SUSPICIONS = {
  possible_groups: { option: "group_column", advice: /send group_column=(.+)\. To ignore/s, label: "Test on new groups" },
  possible_time_order: { option: "time_column", advice: /send time_column=(.+)\.$/s, label: "Test on later rows" },
};

/** `source` is `{ model: id }` or `{ job: id }`. `overrides` are values of the form, by the API's names. */
export function settingsAddress(dataset, source, overrides = {}) {
  return `${href("datasets", dataset.id)}?${new URLSearchParams({ ...source, ...overrides })}`;
}

/** `{ label, overrides }` that follow a warning's advice, if it names a column of groups or times. */
export function suspicion({ code, message }) {
  const { option, advice, label } = SUSPICIONS[code] ?? {};
  const column = advice?.exec(message)?.[1];
  return column && { label, overrides: { [option]: column } };
}
