// A job's kind and status, in words.

import { h } from "../ui/element.js";

const STATUSES = {
  queued: ["Waiting", ""],
  running: ["Running", "accent"],
  succeeded: ["Done", "good"],
  failed: ["Failed", "alarm"],
  cancelled: ["Cancelled", ""],
};

export const isUnfinished = ({ status }) => status === "queued" || status === "running";
export const jobTitle = ({ kind }) => (kind === "compare" ? "Comparison" : "Training");
export const percentDone = ({ progress }) => `${Math.floor(100 * progress)}%`;

export function statusBadge(job) {
  const [words, tone] = STATUSES[job.status];
  return h("span", { class: `badge ${tone}` }, words, job.status === "running" && ` ${percentDone(job)}`);
}
