// The list of jobs.

import { jobSubject, jobTitle, statusBadge } from "../job/status.js";
import { href } from "../shell/router.js";
import { worded } from "../shell/wording.js";
import { h } from "../ui/element.js";
import { ago, modelTitle } from "../ui/format.js";
import { listing } from "./listing.js";

export function jobList(signal) {
  return listing({
    title: "Jobs",
    route: "/jobs",
    empty: "No jobs yet. Each training or comparison is listed here while it runs, and afterwards.",
    columns: [
      { title: "Job", class: "name", cell: link },
      { title: "Status", cell: statusBadge },
      { title: "Outcome", class: "wide soft outcome", cell: outcome },
      { title: "Sent", class: "n wide soft", cell: (job) => ago(job.created_at) },
    ],
    signal,
  });
}

function link(job) {
  const subject = jobSubject(job);
  return h("a", { href: href("jobs", job.id) }, jobTitle(job), subject && [": ", subject]);
}

function outcome({ model, model_id, comparison, error }) {
  if (model_id) return model ? modelTitle(model) : "The model was deleted";
  return comparison?.verdict ?? (error && worded(error));
}
