// The list of models.

import { href } from "../shell/router.js";
import { h, verbatim } from "../ui/element.js";
import { ALGORITHMS, accuracy, ago, count, modelTitle } from "../ui/format.js";
import { listing } from "./listing.js";

export function modelList(signal, oncount) {
  return listing({
    title: "Models",
    route: "/models",
    empty: "No models yet. Each one that you train or import is listed here.",
    columns: [
      { title: "Model", class: "name", cell: name },
      { title: "Predicts", class: "wide name", cell: ({ target }) => verbatim(target ?? "–") },
      { title: "Learner", class: "wide soft", cell: ({ algorithm }) => ALGORITHMS[algorithm] ?? algorithm },
      { title: "Rows", class: "n wide", cell: (model) => count(model.n_rows) },
      { title: "Accuracy", class: "n", cell: testedAccuracy },
      { title: "Made", class: "n wide soft", cell: (model) => ago(model.created_at) },
    ],
    deletion: { name: modelTitle, consequence: "Programs that predict with this version will no longer find it. This cannot be undone." },
    signal,
    onload: ({ total }) => oncount(total),
  });
}

function name(model) {
  return h("div", { class: "row" },
    h("a", { href: href("models", model.id) }, modelTitle(model)),
    model.aliases.map((alias) => h("span", { class: "badge accent" }, alias)));
}

// Training accuracy is optimistic, so only the cross-validated one is shown.
function testedAccuracy({ validation }) {
  return validation ? accuracy(validation.accuracy) : h("span", { class: "soft" }, "Untested");
}
