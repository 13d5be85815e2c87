// The Overview tab: the verdict, scores and findings, then the report's charts.

import { get, path } from "../shell/api.js";
import { h } from "../ui/element.js";
import { accuracy, amount, count, percent, plural, r2 } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { tiles } from "../ui/tiles.js";
import { charts } from "./report.js";

const MAX_ROWS = 12;

export async function overview(model, signal) {
  const { verdict, findings } = await get(path`/models/${model.id}/diagnostics`, { query: { limit: 0 }, signal });
  const [, lead, rest] = /^(.*?\.)(?: |$)(.*)/s.exec(verdict);
  const codes = model.warnings.map(({ code }) => code);
  const alarmed = findings.some(({ severity }) => severity === "alarm") || codes.includes("near_baseline") || codes.includes("flags_too_many");
  const tone = alarmed ? "alarm" : isTested(model) && !codes.includes("possible_leak") ? "good" : "caution";
  return [
    h("section", { class: `card stack verdict ${tone}`, "aria-label": "Verdict" },
      h("div", { class: "stack tight" }, h("h2", lead), h("p", rest)),
      headlines(model)),
    (findings.length > 0 || model.warnings.length > 0) && h("section", { class: "card stack findings" },
      h("h2", "Findings"),
      findings.map(finding),
      model.warnings.length > 0 && h("details", { open: !findings.length || codes.includes("possible_leak") },
        h("summary", `${plural(model.warnings.length, "warning")} from training`), notices(model.warnings))),
    charts(model, signal),
  ];
}

// Folds cannot show whether a model finds real anomalies.
function isTested({ validation, scores, task }) {
  return validation || (scores && task === "regression");
}

function headlines({ validation, scores, training_accuracy: trained, n_support: support, n_rows: rows }) {
  const metrics = scores?.metrics ?? {};
  return tiles([
    metrics.r2 != null && [r2(metrics.r2), "R² on unseen rows"],
    metrics.mae != null && [amount(metrics.mae), "mean absolute error on unseen rows"],
    metrics.flagged != null && [percent(metrics.flagged), "of unseen rows flagged"],
    validation && [accuracy(validation.accuracy), "right on unseen rows"],
    validation && [percent(validation.baseline_accuracy), "by always naming the largest class"],
    trained != null && [accuracy(trained), "right on its training rows"],
    support != null && [count(support), rows ? `support vectors, of ${plural(rows, "row")}` : "support vectors"],
  ]);
}

function finding({ severity, message, evidence, advice, rows }) {
  return h("article", { class: "stack tight" },
    h("h3", h("span", { class: `badge ${severity}` }, severity), " ", message),
    h("p", { class: "soft" }, evidence,
      rows?.length > 0 && ` Rows, counted from 0: ${rows.slice(0, MAX_ROWS).join(", ")}${rows.length > MAX_ROWS ? ", …" : "."}`),
    h("p", h("strong", "What to try. "), advice));
}
