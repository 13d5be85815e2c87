// The result of a comparison, and the button that trains its best family that svmd serves.

import { settingsAddress } from "../dataset/address.js";
import { loadModelChoices } from "../dataset/draft.js";
import { checkName, datasetTitle, suggestName } from "../dataset/names.js";
import { balanceField, probabilityField } from "../dataset/options.js";
import { findDataset } from "../dataset/store.js";
import { h, verbatim } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { form, setValues } from "../ui/form.js";
import { percent, plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { FAMILIES } from "./families.js";
import { ranking } from "./ranking.js";
import { startJob } from "./start.js";

export async function comparisonView(job, signal) {
  const { comparison } = job;
  const { train_request: request, n_rows, folds, baseline_accuracy } = comparison;
  const dataset = job.dataset_id && (await findDataset(job.dataset_id, signal));
  return [
    h("header", { class: "spread" },
      h("div", { class: "stack tight" },
        h("h1", "Which family does best?"),
        h("p", { class: "soft" },
          dataset && [verbatim(datasetTitle(dataset)), " · "],
          job.target != null && ["predicting ", verbatim(job.target), " · "],
          `${plural(n_rows, "row")} in ${plural(folds, "fold")}`)),
      dataset && h("a", { class: "button small", href: settingsAddress(dataset, { job: job.id }) }, "Back to the settings")),
    h("p", { class: "callout" }, comparison.verdict),
    h("div", { class: "split" },
      h("figure", { class: "stack" },
        ranking(comparison),
        h("figcaption", { class: "hint" },
          "Each row was scored by a model that had not seen it. The axis does not start at zero, so trust a lead only where its chance of being best is high. ",
          `Always answering with the commonest class is right for ${percent(baseline_accuracy)} of the rows.`)),
      request && h("section", { class: "card" }, trainBest(job, dataset))),
    notices(comparison.warnings),
  ];
}

function trainBest(job, dataset) {
  const { families, folds, train_request: request } = job.comparison;
  const best = families.find(({ served, settings }) => served && settings);
  const place = families[1]?.rank === 1 ? "ties for first" : "ranks first";
  const heading = h("div", { class: "stack tight" },
    h("h2", FAMILIES[best.name]),
    h("p", { class: "soft" }, best.rank === 1 ? `It ${place}, and svmd can serve it.` : "The best of the families that svmd can serve."));
  if (!dataset) {
    return h("div", { class: "stack" }, heading,
      h("p", { class: "small" }, "The rows are not stored here. To train it, send them to /train with these fields:"),
      h("pre", { tabindex: 0 }, JSON.stringify(request, null, 2)));
  }
  const element = form(
    ({ name, probability, class_weight }) => {
      checkName(name);
      return startJob("/train", { ...request, folds, name, probability, class_weight: class_weight && "balanced" }, element);
    },
    heading,
    field("Name of the model", h("input", { name: "name" })),
    probabilityField(),
    balanceField(),
    h("p", { class: "hint" }, "The ranking's scores are without balancing."),
    h("div", { class: "actions" }, h("button", { class: "primary" }, "Train this model")));
  setValues(element, { name: suggestName(datasetTitle(dataset)), ...loadModelChoices(job) });
  return element;
}
