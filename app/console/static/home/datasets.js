// The list of datasets.

import { datasetTitle } from "../dataset/names.js";
import { href } from "../shell/router.js";
import { h, verbatim } from "../ui/element.js";
import { ago, count } from "../ui/format.js";
import { listing } from "./listing.js";

export function datasetList(signal) {
  return listing({
    title: "Datasets",
    route: "/datasets",
    empty: "No datasets yet. A file that you drop above is kept here, so that you can train on it again.",
    columns: [
      { title: "Dataset", class: "name", cell: (dataset) => h("a", { href: href("datasets", dataset.id) }, verbatim(datasetTitle(dataset))) },
      { title: "Rows", class: "n", cell: (dataset) => count(dataset.n_rows) },
      { title: "Columns", class: "n wide", cell: (dataset) => count(dataset.n_columns) },
      { title: "Added", class: "n wide soft", cell: (dataset) => ago(dataset.created_at) },
    ],
    deletion: { name: datasetTitle, consequence: "The models that were trained on it stay whole. This cannot be undone." },
    signal,
  });
}
