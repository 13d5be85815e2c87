// A job's page: its progress while it runs, and then how it ended.

import { settingsAddress } from "../dataset/address.js";
import { findDataset } from "../dataset/store.js";
import { get, path } from "../shell/api.js";
import { go, href } from "../shell/router.js";
import { worded } from "../shell/wording.js";
import { h } from "../ui/element.js";
import { generalProblem } from "../ui/form.js";
import { comparisonView } from "./comparison.js";
import { progressView } from "./progress.js";
import { isUnfinished, jobTitle, subjectLine } from "./status.js";

export default async function jobPage({ params, signal }) {
  const job = await get(path`/jobs/${params.id}`, { signal });
  if (isUnfinished(job)) return progressView(job, signal);
  if (job.comparison) return comparisonView(job, signal);
  if (job.model) {
    go(href("models", job.model_id), { replace: true });
    return h("h1", { class: "unseen" }, `${jobTitle(job)} is done`);
  }
  const dataset = job.dataset_id && (await findDataset(job.dataset_id, signal));
  const settings = dataset && settingsAddress(dataset, { job: job.id });
  if (job.status === "failed") return ending(job, "failed", generalProblem(worded(job.error)), settings);
  if (job.status === "cancelled") return ending(job, "was cancelled", h("p", { class: "soft" }, "It left no result."), settings);
  return ending(job, "is done", h("p", { class: "soft" }, "Its model has since been deleted."), settings);
}

function ending(job, how, explanation, settings) {
  return h("section", { class: "card stack job" },
    h("div", { class: "stack tight" }, h("h1", `${jobTitle(job)} ${how}`), subjectLine(job)),
    explanation,
    h("div", { class: "actions" },
      settings && h("a", { class: "button primary", href: settings }, "Back to the settings"),
      h("a", { class: "button", href: href() }, "Go to the home page")));
}
