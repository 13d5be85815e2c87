// The list of jobs, kept up to date while any of them is unfinished.

import { isUnfinished, jobSubject, jobTitle, statusBadge } from "../job/status.js";
import { href } from "../shell/router.js";
import { h } from "../ui/element.js";
import { ago, modelTitle } from "../ui/format.js";
import { listing } from "./listing.js";

const REFRESH_MS = 2000;

export function jobList(signal) {
  let timer;
  const list = listing({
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
    onload({ items }) {
      clearTimeout(timer);
      if (items.some(isUnfinished)) timer = setTimeout(() => list.load(), REFRESH_MS);
    },
  });
  return list;
}

function link(job) {
  const subject = jobSubject(job);
  return h("a", { href: href("jobs", job.id) }, jobTitle(job), subject && [": ", subject]);
}

function outcome({ model, model_id, comparison, error }) {
  if (model_id) return model ? modelTitle(model) : "The model was deleted";
  return comparison?.verdict ?? error?.detail;
}
