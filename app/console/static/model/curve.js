// The counts behind a model's precision and recall curve, and the points that a new version can be given.

import { get, path } from "../shell/api.js";

const PAGE = 100_000;
const MIN_STEP = 0.002; // of recall, so that the arrow keys cross a long curve

/** `points` run from the strictest threshold to the most lenient. `present` is the model's own. */
export async function loadCurve(model, signal) {
  let items = [];
  let page;
  do {
    page = await get(path`/models/${model.id}/curve`, { query: { limit: PAGE, offset: items.length }, signal });
    items = items.concat(page.items);
  } while (items.length < page.total);
  const positive = model.classes.indexOf(page.positive_class);
  const [wanted, others] = [positive, 1 - positive].map((index) => model.validation.per_class[index].n_rows);
  const points = items.map((item) => counted(Math.round(item.recall * wanted), Math.round(item.false_positive_rate * others), wanted, others));
  const cut = model.decision?.decision_value ?? 0;
  const isCalledPositive = ({ decision_value: f }) => (positive === 1 ? f > cut : f <= cut);
  const present = items.findLastIndex(isCalledPositive);
  return { positive, points, present: points[present] ?? counted(0, 0, wanted, others) };
}

/** The same thresholds, as they treat the other class. */
export function mirrored({ positive, points, present }) {
  const mirror = ({ found, missed, alarms, passed }) => counted(passed, missed, alarms + passed, found + missed);
  const none = counted(0, 0, present.found + present.missed, present.alarms + present.passed);
  return { positive: 1 - positive, points: [none, ...points.slice(0, -1)].reverse().map(mirror), present: mirror(present) };
}

/**
 * The points that no other beats in both recall and precision, each with the `minRecall` that selects it.
 * The service takes the best precision at a recall, so it would pass over any other.
 */
export function stopsOf(points) {
  const best = [];
  for (const point of points.toReversed()) {
    if (point.precision <= (best.at(-1)?.precision ?? 0)) continue;
    if (point.found === best.at(-1)?.found) best.pop();
    best.push(point);
  }
  const stops = [];
  for (const [index, point] of best.entries()) {
    if (stops.length > 0 && stops.at(-1).recall - point.recall < MIN_STEP) continue;
    stops.push({ ...point, minRecall: roundedDown(point.recall, best[index + 1]?.recall ?? 0) });
  }
  return stops.reverse();
}

/** `wanted` rows are of the positive class, and `others` are not. */
function counted(found, alarms, wanted, others) {
  const precision = found + alarms > 0 ? found / (found + alarms) : null;
  return { found, alarms, missed: wanted - found, passed: others - alarms, recall: found / wanted, precision };
}

/** A short form of the recall that is still above `floor`. */
function roundedDown(recall, floor) {
  const candidates = [1e2, 1e3, 1e4, 1e5, 1e6].map((scale) => Math.floor(recall * scale) / scale);
  return candidates.find((value) => value > floor && value <= recall) ?? recall;
}
