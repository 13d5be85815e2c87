// The Threshold tab: choose a point of the precision and recall curve, and train a version that answers at it.

import { get, path } from "../shell/api.js";
import { fill, h, verbatim } from "../ui/element.js";
import { field, select } from "../ui/fields.js";
import { accuracy, count, plural } from "../ui/format.js";
import { table } from "../ui/table.js";
import { tiles } from "../ui/tiles.js";
import { curveChart } from "./curve-chart.js";
import { loadCurve, mirrored, stopsOf } from "./curve.js";
import { sameRowsForm } from "./train-like.js";

const FOLDS = 5;
const ONE_SIDED_METRICS = ["f1", "average_precision"];
const COUNTS = [["found", "Found"], ["missed", "Missed"], ["alarms", "False alarms"], ["passed", "Rightly left alone"]];

/** For a model of two classes. */
export async function threshold(model, signal, { datasets }) {
  const [curve, { findings }] = await Promise.all([
    loadCurve(model, signal).catch((error) => {
      if (error.code !== "no_held_out_rows") throw error;
    }),
    get(path`/models/${model.id}/diagnostics`, { query: { limit: 0 }, signal }),
  ]);
  if (curve) return chooser(model, curve, datasets, findings);
  if (model.request && model.validation) return noCurve("The rows that tested it were all of one class. Retrain it on more rows.");
  return noCurve(
    "A curve is drawn from the predictions of cross-validation, and this model holds none. A version trained here with cross-validation will have one.",
    sameRowsForm(model, datasets, "Train a version with a curve", () => ({ folds: FOLDS })));
}

function noCurve(reason, remedy) {
  return h("section", { class: "card stack readable" }, h("h2", "This model has no curve"), h("p", { class: "soft" }, reason), remedy);
}

function chooser(model, own, datasets, findings) {
  const [figure, outcome] = [h("div"), h("div", { class: "stack" })];
  const slider = h("input", { type: "range", min: 0, oninput: show });
  const sought = select({ onchange: draw }, model.classes.map((label, index) => [index, String(label)]), own.positive);
  let curve, stops, chart;

  function draw() {
    curve = Number(sought.value) === own.positive ? own : mirrored(own);
    stops = stopsOf(curve.points);
    chart = curveChart(curve, stops, pick);
    fill(figure, chart.element);
    slider.max = stops.length - 1;
    pick(curve.present.recall);
  }

  function pick(recall) {
    const gaps = stops.map((stop) => Math.abs(stop.recall - recall));
    slider.value = gaps.indexOf(Math.min(...gaps));
    show();
  }

  function show() {
    const stop = stops[slider.value];
    const label = model.classes[curve.positive];
    chart.show(stop);
    slider.setAttribute("aria-valuetext", `${count(stop.found)} found, ${count(stop.missed)} missed, ${plural(stop.alarms, "false alarm")}`);
    fill(outcome,
      tiles([
        [accuracy(stop.recall), ["of the rows that are ", verbatim(label), " are found (recall)"]],
        [accuracy(stop.precision), ["of those called ", verbatim(label), " really are (precision)"]],
      ]),
      table("Counts at the threshold", [
        { title: "Unseen rows", cell: ([, title]) => title },
        { title: "Now", class: "n", cell: ([key]) => count(curve.present[key]) },
        { title: "Chosen", class: "n", cell: ([key]) => h("strong", count(stop[key])) },
      ], COUNTS),
      stops.length === 1 && h("p", { class: "hint" }, "No other threshold is better in either way, so this is the only one on offer."),
      caveat(model, findings, curve !== own));
  }

  draw();
  return h("section", { class: "card stack" },
    h("div", { class: "stack tight readable" },
      h("h2", "Trade misses against false alarms"),
      h("p", { class: "soft" }, "Drag along the curve, or use the slider. It stops at each threshold that no other beats. The counts are from cross-validation. A new version's Overview tests the choice on rows that had no part in it, so its figures may be a little lower.")),
    h("div", { class: "split threshold" },
      h("div", { class: "stack" }, figure, field("Threshold", slider, "Left for fewer false alarms, right for fewer misses.")),
      h("div", { class: "stack" }, field("Class to find", sought), outcome)),
    sameRowsForm(model, datasets, "Train a version with this threshold", () => (
      { min_recall: stops[slider.value].minRecall, positive_class: String(model.classes[curve.positive]) })));
}

/** Says so where the new version's threshold will be chosen on a different curve from the one shown. */
function caveat({ scores, tuning, decision }, findings, isMirrored) {
  const cause = [
    scores?.nested && "Its threshold is chosen on different folds from those that drew this curve.",
    isMirrored && ONE_SIDED_METRICS.includes(tuning?.metric) && "It is tuned afresh for this class.",
    !decision?.rule && findings.some(({ code }) => code === "few_distinct_scores") && "The model gives few distinct scores, and no threshold can separate rows that share one.",
  ].find(Boolean);
  return cause && h("p", { class: "callout" }, "The new version will aim at this recall, but its counts may differ. ", cause);
}
