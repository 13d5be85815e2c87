// The result of a comparison, and the button that trains its best family that svmd serves.

import { loadDraft } from "../dataset/draft.js";
import { findDataset } from "../dataset/store.js";
import { datasetTitle, suggestName } from "../dataset/names.js";
import { href } from "../shell/router.js";
import { h, verbatim } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { form } from "../ui/form.js";
import { percent, plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { FAMILIES } from "./families.js";
import { ranking } from "./ranking.js";
import { startJob } from "./start.js";

export async function comparisonView(comparison, signal) {
  const { train_request: request, n_rows, folds, baseline_accuracy } = comparison;
  const dataset = request?.dataset_id && (await findDataset(request.dataset_id, signal));
  return [
    h("header", { class: "stack tight" },
      h("h1", "Which family does best?"),
      h("p", { class: "soft" },
        dataset && [h("a", { href: href("datasets", dataset.id) }, verbatim(datasetTitle(dataset))), " · "],
        request?.target && ["predicting ", verbatim(request.target), " · "],
        `${plural(n_rows, "row")} in ${plural(folds, "fold")}`)),
    h("p", { class: "callout" }, comparison.verdict),
    h("div", { class: "split" },
      h("figure", { class: "stack" },
        ranking(comparison),
        h("figcaption", { class: "hint" },
          "Each row was scored by a model that had not seen it. The axis does not start at zero, so trust a lead only where its chance of being best is high. ",
          `Always answering with the commonest class is right for ${percent(baseline_accuracy)} of the rows.`)),
      request && h("section", { class: "card" }, trainBest(comparison, dataset))),
    notices(comparison.warnings),
  ];
}

function trainBest({ families, folds, train_request: request }, dataset) {
  const best = families.find(({ served, settings }) => served && settings);
  const heading = h("div", { class: "stack tight" },
    h("h2", FAMILIES[best.name]),
    h("p", { class: "soft" }, best.rank === 1 ? "It ranks first, and svmd can serve it." : "The best of the families that svmd can serve."));
  if (!dataset) {
    return h("div", { class: "stack" }, heading,
      h("p", { class: "small" }, "The rows are not stored here. To train it, send them to /train with these fields:"),
      h("pre", { tabindex: 0 }, JSON.stringify(request, null, 2)));
  }
  const name = loadDraft(dataset)?.values.name ?? suggestName(dataset.name);
  const element = form(
    (values) => startJob("/train", { ...request, folds, ...values }, element),
    heading,
    field("Name of the model", h("input", { name: "name", value: name })),
    h("div", { class: "actions" }, h("button", { class: "primary" }, "Train this model")));
  return element;
}
