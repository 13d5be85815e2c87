// Saves the training form of each dataset, so that it survives a failed job.

const key = ({ id }) => `svmd.draft.${id}`;

/** `{ values, corrections }`: the form's values, and `[column, option]` for each kind that was corrected. */
export function loadDraft(dataset) {
  return JSON.parse(sessionStorage.getItem(key(dataset)));
}

export function saveDraft(dataset, draft) {
  sessionStorage.setItem(key(dataset), JSON.stringify(draft));
}

/** Keeps only what names a column that the new dataset has too. */
export function moveDraft(from, to) {
  const draft = loadDraft(from);
  if (!draft) return;
  const names = new Set(to.columns.map(({ name }) => name));
  const target = names.has(draft.values.target) ? draft.values.target : undefined;
  saveDraft(to, { values: { ...draft.values, target }, corrections: draft.corrections.filter(([name]) => names.has(name)) });
}

/** The choices that made a model of this dataset. */
export function draftOfModel({ name, target, algorithm, parameters, validation, tuning, columns }, dataset, defaults) {
  const inferred = new Map(dataset.columns.map((column) => [column.name, column.kind]));
  const corrections = (columns ?? []).flatMap((column) => {
    if (column.role === "ignored") return [[column.name, "ignore"]];
    // No option asks for a vector: it is always inferred.
    return column.role === "feature" && ![inferred.get(column.name), "vector"].includes(column.kind) ? [[column.name, column.kind]] : [];
  });
  const used = Object.fromEntries(Object.entries(parameters).filter(([, value]) => value != null));
  const testing = { folds: validation?.folds, tune: Boolean(tuning), metric: tuning?.metric ?? defaults.metric };
  return { values: { ...defaults, ...used, ...testing, name, target, algorithm }, corrections };
}
