// How a version has done in use, from the rows that it logged.

import { get, path } from "../shell/api.js";
import { fill, h } from "../ui/element.js";
import { field, select } from "../ui/fields.js";
import { form } from "../ui/form.js";
import { count } from "../ui/format.js";
import { METRICS, metricsTable } from "../ui/metrics.js";
import { notices } from "../ui/notices.js";
import { table } from "../ui/table.js";
import { tiles } from "../ui/tiles.js";
import { driftView } from "./drift.js";

const DAY_MS = 86_400_000;
const PERIODS = [["", "The whole log"], [1, "The last 24 hours"], [7, "The last 7 days"], [30, "The last 30 days"]];
const MAIN_METRIC = { classification: "accuracy", regression: "mae", anomaly: "flagged" };
// The API advises a query parameter here, which the page lacks.
const API_ADVICE = / For earlier ones, send .*/;

export async function liveCard(model, signal) {
  const figures = h("div", { class: "stack" });
  const period = select({ name: "days", onchange: () => controls.requestSubmit() }, PERIODS);
  const controls = form(load, h("div", { class: "actions period" }, field("Period", period), h("button", "Refresh")));

  async function load() {
    const days = period.value;
    const since = days ? new Date(Date.now() - days * DAY_MS).toISOString() : null;
    const live = await get(path`/models/${model.id}/live`, { query: { since }, signal });
    if (days !== period.value) return load(); // a busy form ignores a second choice
    const warnings = live.warnings.map((each) => ({ ...each, message: each.message.replace(API_ADVICE, "") }));
    fill(figures, live.n_predictions > 0 ? inUse(model, live, warnings) : [nothingLogged(days), notices(warnings)]);
  }

  await load();
  return h("section", { class: "card stack", "aria-label": "In use" }, h("div", { class: "spread" }, h("h2", "In use"), controls), figures);
}

function nothingLogged(days) {
  if (days) return h("p", { class: "soft" }, "This version logged no predictions in that period.");
  return h("div", { class: "stack readable" },
    h("p", h("strong", "This version has logged no predictions yet."), " Its drift and real scores will appear here once it has."),
    h("p", { class: "soft" }, "Ask whoever connects a program to it to send an id with each row, and later the true answer for that id. Rows without ids are never kept."),
    h("p", { class: "soft" }, "Meanwhile, check a file for drift below, or evaluate one with known answers in the Files tab."));
}

function inUse(model, live, warnings) {
  return [
    tiles([[count(live.n_predictions), "logged predictions"], [count(live.n_labelled), "with a known answer"]]),
    notices(warnings),
    h("h3", "Live scores"),
    live.n_scored > 0
      ? metricsTable("Live scores", [["In use", live.metrics], live.training && ["When trained", live.training.metrics], ["With no model", live.baseline]])
      : h("p", { class: "soft" }, "No true answers have come in yet. Scores appear once the program that sent these rows sends their answers too."),
    live.drift && [h("h3", "Drift"), driftView(live.drift)],
    live.windows.length > 1 && [h("h3", `By ${live.window}`), overTime(model, live)],
  ];
}

function overTime({ task }, { windows, window: length }) {
  const name = MAIN_METRIC[task];
  // Days and weeks begin at midnight in UTC, which elsewhere may be another date.
  const style = ["day", "week"].includes(length) ? { timeZone: "UTC" } : { timeStyle: "short" };
  const { format } = new Intl.DateTimeFormat("en", { dateStyle: "medium", ...style });
  return table("Over time", [
    { title: "From", cell: ({ start }) => format(new Date(start)) },
    { title: "Rows", class: "n", cell: (each) => count(each.n_predictions) },
    { title: "Answers", class: "n", cell: (each) => count(each.n_labelled) },
    { title: METRICS[name].title, class: "n", cell: ({ metrics }) => METRICS[name].format(metrics[name]) },
    { title: "Drift", class: "n", cell: ({ drift }) => (drift?.drifted ? h("span", { class: "badge alarm" }, "drifted") : drift ? "none found" : "–") },
  ], windows.toReversed());
}
