// A dataset's page: what was read, and the form that trains on it.

import { get, path } from "../shell/api.js";
import { href } from "../shell/router.js";
import { h, verbatim } from "../ui/element.js";
import { fileOptionButtons } from "../ui/file-options.js";
import { plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { table } from "../ui/table.js";
import { tabs } from "../ui/tabs.js";
import { columnTable } from "./columns.js";
import { datasetTitle } from "./names.js";
import { readAgain, readAgainButton } from "./reread.js";
import { trainingForm } from "./training.js";

/** The query may name a `job` or a `model` whose settings to start from, and then give values of the form. */
export default async function datasetPage({ params, query, signal }) {
  const { job: jobId, model: modelId, ...overrides } = Object.fromEntries(query);
  const dataset = await get(path`/datasets/${params.id}`, { signal });
  const job = jobId && (await get(path`/jobs/${jobId}`, { signal }));
  const model = modelId && (await get(path`/models/${modelId}`, { signal }));
  signal.throwIfAborted();
  const columns = columnTable(dataset, () => views.querySelector("[role=tab]").click());
  const views = tabs({
    label: "The dataset",
    items: [
      { key: "columns", label: "Columns", render: () => columns.element },
      { key: "rows", label: "First rows", render: () => firstRows(dataset) },
    ],
  });
  const training = trainingForm(dataset, columns, { job, model, overrides });
  // The draft now holds what the query gave. Coming back to the query would undo later changes.
  history.replaceState(null, "", href("datasets", dataset.id));
  return [
    h("header", { class: "spread" },
      h("div", { class: "stack tight" },
        h("h1", verbatim(datasetTitle(dataset))),
        h("p", { class: "soft" }, `${plural(dataset.n_rows, "row")} and ${plural(dataset.n_columns, "column")}`)),
      readAgainButton(dataset)),
    notices(dataset.warnings, fileOptionButtons((field) => readAgain(dataset, { field }))),
    h("section", { class: "card", "aria-label": "Training" }, training),
    views,
  ];
}

function firstRows({ preview, columns }) {
  const numeric = new Set(columns.filter(({ kind }) => kind === "numeric").map(({ name }) => name));
  const shown = preview.columns.map((name, index) => ({
    title: verbatim(name),
    class: numeric.has(name) ? "n" : null,
    cell: (row) => (row[index] === null ? h("span", { class: "gap" }, "empty") : verbatim(row[index])),
  }));
  return h("div", { class: "card flush cells" }, table("First rows", shown, preview.rows));
}
