// A job's page: its progress while it runs, and then how it ended.

import { get, path } from "../shell/api.js";
import { go, href } from "../shell/router.js";
import { h } from "../ui/element.js";
import { generalProblem } from "../ui/form.js";
import { comparisonView } from "./comparison.js";
import { progressView } from "./progress.js";
import { isUnfinished, jobTitle } from "./status.js";

/** The query may name the `dataset` that the job was started from, which a job itself does not record. */
export default async function jobPage({ params, query, signal }) {
  const job = await get(path`/jobs/${params.id}`, { signal });
  const settings = query.has("dataset") && href("datasets", query.get("dataset"));
  const title = jobTitle(job);
  if (isUnfinished(job)) return progressView(job, signal);
  if (job.comparison) return comparisonView(job.comparison, signal);
  if (job.model) {
    go(href("models", job.model_id), { replace: true });
    return h("h1", { class: "unseen" }, `${title} is done`);
  }
  if (job.status === "failed") {
    return ending(`${title} failed`, generalProblem(job.error.detail), settings && `${settings}?failed=${job.id}`);
  }
  if (job.status === "cancelled") return ending(`${title} was cancelled`, h("p", { class: "soft" }, "It left no result."), settings);
  return ending(`${title} is done`, h("p", { class: "soft" }, "Its model has since been deleted."), settings);
}

function ending(title, explanation, settings) {
  return h("section", { class: "card stack job" },
    h("h1", title),
    explanation,
    h("div", { class: "actions" },
      settings && h("a", { class: "button primary", href: settings }, "Back to the settings"),
      h("a", { class: "button", href: href() }, "Go to the home page")));
}
