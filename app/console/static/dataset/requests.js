// The bodies of /train and /compare, from the form's values.

import { FAMILIES } from "../job/families.js";
import { Problem } from "../shell/problem.js";
import { NO_TARGET } from "./target.js";

const COMPARED = [
  "dataset_id", "dataset_ids", "target", "folds", "metric", "scale", "time_limit", "analyzer", "ngrams", "date_parts", "keep_case",
  "features", "weight_column", "group_column", "time_column", "time_gap", "fold_column", "positive_class", "seed",
];

/** `kept` holds the options of an earlier request, of which those still ticked are sent. */
export function trainingRequest(dataset, values, kept) {
  const { metric, ...options } = optionsOf(dataset, values, kept);
  return { ...options, metric: options.tune && metric };
}

export function comparisonRequest(dataset, values, kept) {
  const families = Object.keys(FAMILIES).filter((name) => values[`family ${name}`]);
  if (!families.length) throw new Problem({ field: "family svm", detail: "Tick the families to compare." });
  const options = optionsOf(dataset, values, kept);
  return { ...Object.fromEntries(COMPARED.map((name) => [name, options[name]])), families };
}

function optionsOf(dataset, values, kept) {
  const options = Object.fromEntries([
    ...Object.entries(kept).filter(([name]) => values[`kept ${name}`]),
    ...Object.entries(values).filter(([name]) => !/^(family|kept) /.test(name)),
  ]);
  if (values.class_weight) options.class_weight = "balanced";
  if (options.target === NO_TARGET) delete options.target;
  return options.dataset_ids ? options : { ...options, dataset_id: dataset.id };
}
