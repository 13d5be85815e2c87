// The families, best first, as a table whose rows form a dot chart.

import { h } from "../ui/element.js";
import { percent } from "../ui/format.js";
import { METRICS } from "../ui/metrics.js";
import { table } from "../ui/table.js";
import { FAMILIES } from "./families.js";

const MIN_SPAN = 0.02; // so that equal scores do not look far apart
const MAX_STEPS = 4;

export function ranking({ families, metric }) {
  const scoreOf = (family) => family.scores?.[metric];
  const ticks = ticksFor(families.map(scoreOf).filter((score) => score != null));
  const at = (score) => ({ "--at": (score - ticks[0]) / (ticks.at(-1) - ticks[0]) });
  const isShare = metric.endsWith("accuracy");
  const isTied = (rank) => families.filter((family) => family.rank === rank).length > 1;
  const axis = ticks.map((tick) => h("span", { style: at(tick) }, isShare ? `${+(100 * tick).toFixed(1)}%` : String(+tick.toFixed(3))));

  function plot(family) {
    if (scoreOf(family) == null) return h("span", { class: "hint" }, family.reason);
    return h("div", { class: "track" },
      ticks.map((tick) => h("i", { style: at(tick) })),
      h("b", { class: family.served ? "served" : null, style: at(scoreOf(family)) }));
  }

  return h("div", { class: "card flush ranking" },
    table("Ranking", [
      { title: h("span", { class: "unseen" }, "Rank"), class: "soft rank", cell: ({ rank }) => (rank == null ? "–" : `${isTied(rank) ? "=" : ""}${rank}`) },
      { title: "Family", class: "family", cell: name },
      { title: h("div", { class: "axis", "aria-hidden": true }, axis), class: "plot", cell: plot },
      { title: METRICS[metric].title, class: "n", cell: (family) => METRICS[metric].format(scoreOf(family)) },
      { title: "Chance of best", class: "n soft", cell: (family) => percent(family.rank_probabilities?.[0]) },
    ], families),
    h("p", { class: "key", "aria-hidden": true },
      h("span", h("b", { class: "served" }), "svmd can serve it"),
      h("span", h("b"), "For comparison only")));
}

function name(family) {
  const title = FAMILIES[family.name] ?? family.name;
  return family.served ? h("strong", title, h("span", { class: "unseen" }, ", which svmd can serve")) : title;
}

/** Round values, evenly spaced, that enclose the scores. */
function ticksFor(scores) {
  const most = Math.max(...scores, MIN_SPAN);
  const least = Math.min(...scores, most - MIN_SPAN);
  const rough = (most - least) / (MAX_STEPS - 1);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const [first, last] = [Math.floor(least / step + 1e-9), Math.ceil(most / step - 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}
