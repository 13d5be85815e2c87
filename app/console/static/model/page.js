// A model's page: a heading and its tabs.

import { settingsAddress } from "../dataset/address.js";
import { findDataset } from "../dataset/store.js";
import { get, path } from "../shell/api.js";
import { href } from "../shell/router.js";
import { fill, h, verbatim } from "../ui/element.js";
import { ALGORITHMS, ago, plural, thresholdRule } from "../ui/format.js";
import { tabs } from "../ui/tabs.js";
import { aliasBadges } from "./aliases.js";
import { compare } from "./compare.js";
import { exports } from "./exports.js";
import { files } from "./files.js";
import { monitor } from "./monitor.js";
import { overview } from "./overview.js";
import { retrain } from "./retrain.js";
import { threshold } from "./threshold.js";
import { tryRow } from "./try-row.js";
import { versions } from "./versions.js";

const TABS = [
  ["overview", "Overview", overview],
  ["try", "Try a row", tryRow],
  ["files", "Files", files],
  ["threshold", "Threshold", threshold],
  ["monitor", "Monitor", monitor],
  ["retrain", "Retrain", retrain],
  ["compare", "Compare", compare],
  ["versions", "Versions", versions],
  ["export", "Export", exports],
];
const KERNELS = { linear: "Linear", rbf: "RBF", poly: "Polynomial", sigmoid: "Sigmoid" };
const MAX_CLASSES = 4;

export default async function modelPage({ params, signal }) {
  const model = await get(path`/models/${params.id}`, { signal });
  const datasets = await trainingDatasets(model, signal);
  const shown = TABS.filter(([key]) => key !== "threshold" || model.classes?.length === 2);
  const badges = h("span", { class: "alias-badges" }, aliasBadges(model.aliases));

  function showAliases(aliases) {
    model.aliases = aliases;
    fill(badges, aliasBadges(aliases));
  }

  return [
    heading(model, badges, datasets[0]),
    tabs({
      label: "The model",
      items: shown.map(([key, label, render]) => ({ key, label, render: () => render(model, signal, { datasets, showAliases }) })),
      selected: params.tab,
      onselect: (key) => history.replaceState(null, "", href("models", params.id, key)),
    }),
  ];
}

/** The datasets that the model was trained on, or none unless all are still stored. */
async function trainingDatasets(model, signal) {
  let ids = model.dataset_ids ?? [];
  if (!model.request) { // 0.1.0 recorded the dataset only in the job
    const { items } = await get("/jobs", { query: { model_id: model.id, brief: true }, signal });
    ids = items.flatMap((job) => job.dataset_id ?? []);
  }
  const found = await Promise.all(ids.map((id) => findDataset(id, signal)));
  return found.every(Boolean) ? found : [];
}

function purpose({ task, target, classes }) {
  if (task === "anomaly") return "Finds unusual rows";
  const predicts = ["Predicts ", target == null ? (classes ? "a label" : "a number") : h("strong", verbatim(target))];
  if (!classes) return predicts;
  const named = classes.length > MAX_CLASSES
    ? plural(classes.length, "class", "classes")
    : classes.map((label, index) => [index > 0 && (index < classes.length - 1 ? ", " : " or "), verbatim(label)]);
  return [predicts, " (", named, ")"];
}

function heading(model, badges, dataset) {
  const { parameters, n_rows: rows } = model;
  const traits = [
    model.algorithm === "svm" ? `${KERNELS[parameters.kernel]} SVM` : ALGORITHMS[model.algorithm],
    model.tuning && "tuned",
    model.decision?.rule && thresholdRule(model.decision),
    parameters.probability && "with probabilities",
  ];
  return h("div", { class: "stack tight model-heading" },
    h("div", { class: "row" },
      h("h1", model.name ?? "Unnamed model"),
      h("span", { class: "badge" }, model.name ? `version ${model.version}` : model.id),
      badges,
      dataset && h("a", { class: "button small", href: settingsAddress(dataset, { model: model.id }) }, "Change the settings")),
    h("p", { class: "soft" },
      purpose(model), ` from ${plural(model.features.length, "column")}. ${traits.filter(Boolean).join(", ")}, `,
      rows == null ? "imported " : `trained on ${plural(rows, "row")} `, ago(model.created_at), "."));
}
