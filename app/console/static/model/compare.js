// The Compare tab: this version against another, such as the one in production, on a file with known answers.

import { get, path, post } from "../shell/api.js";
import { href } from "../shell/router.js";
import { announce, h, verbatim } from "../ui/element.js";
import { field, select } from "../ui/fields.js";
import { amount, modelTitle, plural } from "../ui/format.js";
import { METRICS, metricsTable } from "../ui/metrics.js";
import { notices } from "../ui/notices.js";
import { answersField, fileCard } from "./file-card.js";

const MAX_VERSIONS = 1000;
const OF_POSITIVE = ["average_precision", "recall", "precision", "f1"];
const COMPARED = {
  classification: ["accuracy", "balanced_accuracy", "auc", ...OF_POSITIVE],
  regression: ["r2", "mae", "rmse"],
  anomaly: ["auc", ...OF_POSITIVE],
};
const VERDICTS = {
  better: ["good", "This version is better than "],
  worse: ["alarm", "This version is worse than "],
  undecided: ["", "These rows do not show whether this version is better or worse than "],
};

const inProduction = ({ aliases }) => aliases.includes("production");

export async function compare(model, leaving) {
  const { items } = await get("/models", { query: { name: model.name, limit: MAX_VERSIONS, brief: true }, signal: leaving });
  const rivals = items.filter(({ id, task }) => id !== model.id && task === model.task);
  if (rivals.length === 0) {
    return h("section", { class: "card stack" },
      h("h2", "Nothing to compare with yet"),
      h("p", { class: "soft" }, "No other version does the same task. Make one in the Retrain tab, and then test the two here."));
  }
  const production = model.name ? rivals.find(inProduction) : undefined;
  const hint = !production && (inProduction(model) ? "This version is the one in production." : "No comparable version has the alias production.");

  async function submit({ against, metric, ...form }, remedy, signal) {
    const scores = await post(path`/models/${model.id}/evaluate/file`, { query: { against, metric }, form, signal });
    const rival = await get(path`/models/${against}`, { signal }); // its aliases may have moved since the list was drawn
    announce("The comparison is ready.");
    return outcome(model, rival, scores, remedy);
  }

  return fileCard({
    title: production ? "Compare with production" : "Compare with another version",
    purpose: "Test both on the same rows, whose answers you know. Use rows that neither was trained on, such as the newest.",
    label: "Drop a file to compare on",
    action: "Compare",
    submit,
    leaving,
    extra: h("div", { class: "grid" },
      field("Compare with", select({ name: "against" }, rivals.map((each) => [each.id, titleOf(each)]), production?.id), hint),
      field("Judge by", select({ name: "metric" }, [["", "The usual score"], ...COMPARED[model.task].map((name) => [name, METRICS[name].title])])),
      answersField(model)),
  });
}

function titleOf(model) {
  return model.aliases.length > 0 ? `${modelTitle(model)} (${model.aliases.join(", ")})` : modelTitle(model);
}

function outcome(model, rival, { against, metrics, warnings }, remedy) {
  const [tone, verdict] = VERDICTS[against.verdict];
  return [
    h("div", { class: `callout stack tight ${tone}` },
      h("p", h("strong", verdict, verbatim(titleOf(rival)), ".")),
      against.difference != null && h("p", evidence(against)),
      against.verdict === "better" && model.name && h("p", "To put it to use, set an alias in ", h("a", { href: href("models", model.id, "versions") }, "Versions"), ".")),
    notices(warnings, remedy),
    metricsTable("Scores of both", [["This version", metrics], [rival.name && rival.name === model.name ? `Version ${rival.version}` : "The other", against.metrics]]),
  ];
}

/** The API's difference is above 0 when this version is better, whichever way the score runs. */
function evidence({ metric, difference, low, high, n_rows: rows }) {
  const { title, formatGap = amount } = METRICS[metric];
  const gap = (value) => (value === 0 ? "no different" : `${formatGap(Math.abs(value))} ${value > 0 ? "better" : "worse"}`);
  const measured = `${title} is ${gap(difference)}, on ${plural(rows, "row")}.`;
  return low === high ? measured : `${measured} Allowing for the luck of these rows, with 95% confidence it is between ${gap(low)} and ${gap(high)}.`;
}
