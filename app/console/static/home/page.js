// The home page: the upload form, and the lists of models, datasets and jobs.

import { get } from "../shell/api.js";
import { h } from "../ui/element.js";
import { tabs } from "../ui/tabs.js";
import { datasetList } from "./datasets.js";
import { importButton } from "./import-model.js";
import { jobList } from "./jobs.js";
import { modelList } from "./models.js";
import { uploadForm } from "./upload.js";
import { welcome } from "./welcome.js";

export default async function homePage({ query, signal }) {
  const { total } = await get("/models", { query: { limit: 1, brief: true }, signal });
  const offers = h("div", { hidden: total > 0 }, welcome());
  const lists = {
    models: modelList(signal, (left) => (offers.hidden = left > 0)),
    datasets: datasetList(signal),
    jobs: jobList(signal),
  };
  const selected = Object.keys(lists).find((key) => key === query.get("list")) ?? "models";
  await lists[selected].load();
  return [
    h("header", { class: "stack tight" },
      h("h1", "From a spreadsheet to a model"),
      h("p", { class: "lead" }, "Choose a file and the column to predict. svmd trains a model, tests it on rows that it has not seen, and tells you how far to trust it.")),
    uploadForm(),
    offers,
    h("section", { class: "holdings", "aria-label": "What the service holds" },
      importButton(),
      tabs({
        label: "Lists",
        items: Object.entries(lists).map(([key, { title, element }]) => ({ key, label: title, render: () => element })),
        selected,
        onselect(key) {
          history.replaceState(null, "", `#/?list=${key}`);
          lists[key].load();
        },
      })),
  ];
}
