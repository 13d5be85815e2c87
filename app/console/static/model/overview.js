// The Overview tab: the verdict, scores and findings, then the report's charts.

import { settingsAddress, suspicion } from "../dataset/address.js";
import { get, path } from "../shell/api.js";
import { worded } from "../shell/wording.js";
import { h, verbatim } from "../ui/element.js";
import { accuracy, amount, count, decimals, percent, plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { tiles } from "../ui/tiles.js";
import { changedColumns } from "./columns.js";
import { charts, reportButton } from "./report.js";

const MAX_ROWS = 10;

export async function overview(model, signal, { datasets: [dataset] }) {
  const { assessment, findings } = await get(path`/models/${model.id}/diagnostics`, { query: { limit: 0 }, signal });
  const warnings = model.warnings.filter(({ code }) => !findings.some((each) => each.code === code));
  return [
    h("section", { class: `card stack verdict ${assessment.level}`, "aria-label": "Verdict" },
      h("div", { class: "stack tight" },
        h("div", { class: "spread" }, h("h2", assessment.headline), reportButton(model, signal)),
        h("p", worded({ message: assessment.evidence })),
        h("p", h("strong", "First thing to try: "), worded({ message: assessment.advice }))),
      dataset && retrainLinks(model, dataset),
      figures(model)),
    (findings.length > 0 || warnings.length > 0) && h("section", { class: "card stack findings" },
      h("h2", "Findings"),
      findings.map(finding),
      warnings.length > 0 && h("details", { open: !findings.length || warnings.some(({ code }) => code === "possible_leak") },
        h("summary", `${plural(warnings.length, "warning")} from training`), notices(warnings))),
    changedColumns(model),
    charts(model, signal),
  ];
}

/** For each column that a warning suspects of holding groups or times, a link to the settings with it chosen. */
function retrainLinks(model, dataset) {
  const suspicions = model.warnings.map(suspicion).filter(Boolean);
  return suspicions.length > 0 && h("div", { class: "actions" }, suspicions.map(({ label, overrides }) =>
    h("a", { class: "button primary", href: settingsAddress(dataset, { model: model.id }, overrides) }, label)));
}

function figures({ validation, scores, decision, parameters, training_accuracy: trained, n_support: support, n_rows: rows }) {
  const vectors = parameters.landmarks ? "landmarks" : "support vectors";
  const metrics = scores?.metrics ?? {};
  const positive = validation?.per_class.find(({ label }) => label === decision?.positive_class);
  return tiles([
    metrics.r2 != null && [decimals(metrics.r2), "R² on unseen rows"],
    metrics.mae != null && [amount(metrics.mae), "mean absolute error on unseen rows"],
    metrics.flagged != null && [percent(metrics.flagged), "of unseen rows flagged"],
    validation && [accuracy(validation.accuracy), "right on unseen rows"],
    validation && [percent(validation.baseline_accuracy), "by always naming the largest class"],
    positive && [accuracy(positive.recall), ["recall of ", verbatim(positive.label)]],
    positive && [accuracy(positive.precision), ["precision of ", verbatim(positive.label)]],
    trained != null && [accuracy(trained), "right on its training rows"],
    support != null && [count(support), rows ? `${vectors}, of ${plural(rows, "row")}` : vectors],
  ]);
}

function finding({ severity, message, evidence, advice, rows }) {
  return h("article", { class: "stack tight" },
    h("h3", h("span", { class: `badge ${severity}` }, severity), " ", message),
    h("p", { class: "soft" }, evidence,
      rows?.length > 0 && ` Rows, counted from 0: ${rows.slice(0, MAX_ROWS).join(", ")}${rows.length > MAX_ROWS ? ", …" : "."}`),
    advice && h("p", h("strong", "What to try. "), worded({ message: advice })));
}
