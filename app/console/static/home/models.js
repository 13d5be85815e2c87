// The list of models.

import { href } from "../shell/router.js";
import { h, verbatim } from "../ui/element.js";
import { ALGORITHMS, ago, count, modelTitle, testedScore } from "../ui/format.js";
import { listing } from "./listing.js";

export function modelList(signal, oncount) {
  return listing({
    title: "Models",
    route: "/models",
    empty: "No models yet. Each one that you train or import is listed here.",
    columns: [
      { title: "Model", class: "name", cell: name },
      { title: "Predicts", class: "wide name", cell: ({ target, task }) => (task === "anomaly" ? "Anomalies" : verbatim(target ?? "–")) },
      { title: "Learner", class: "wide soft", cell: ({ algorithm }) => ALGORITHMS[algorithm] ?? algorithm },
      { title: "Rows", class: "n wide", cell: (model) => count(model.n_rows) },
      { title: "Score", class: "n", cell: (model) => testedScore(model) ?? h("span", { class: "soft" }, "Untested") },
      { title: "Made", class: "n wide soft", cell: (model) => ago(model.created_at) },
    ],
    deletion: { name: modelTitle, consequence: "Programs that predict with this version will no longer find it. This cannot be undone." },
    signal,
    oncount,
  });
}

function name(model) {
  return h("div", { class: "row" },
    h("a", { href: href("models", model.id) }, modelTitle(model)),
    model.aliases.map((alias) => h("span", { class: "badge accent" }, alias)));
}
