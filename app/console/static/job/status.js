// Display text for a job's kind, subject and status.

import { h, verbatim } from "../ui/element.js";

const STATUSES = {
  queued: ["Waiting", ""],
  running: ["Running", "accent"],
  succeeded: ["Done", "good"],
  failed: ["Failed", "alarm"],
  cancelled: ["Cancelled", ""],
};

export const isUnfinished = ({ status }) => status === "queued" || status === "running";
export const jobTitle = ({ kind }) => (kind === "compare" ? "Comparison" : "Training");

/** Shows tenths at first, so that a slow fit visibly advances. */
export function percentDone({ progress }) {
  return `${progress < 0.1 ? (Math.floor(1000 * progress) / 10).toFixed(1) : Math.floor(100 * progress)}%`;
}

/** The job's subject, such as "churn, predicting Exited", or false if it has none. */
export function jobSubject({ name, target }) {
  if (target == null) return name != null && verbatim(name);
  return [name != null && [verbatim(name), ", "], "predicting ", verbatim(target)];
}

/** A line to go under the heading of the job's page. */
export function subjectLine(job) {
  const subject = jobSubject(job);
  return subject && h("p", { class: "soft" }, job.name == null ? "For " : "Model ", subject);
}

export function statusBadge(job) {
  const [words, tone] = STATUSES[job.status];
  return h("span", { class: `badge ${tone}` }, words, job.status === "running" && ` ${percentDone(job)}`);
}
