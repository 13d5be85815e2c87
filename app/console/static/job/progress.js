// Follows an unfinished job, and lets the user cancel it.

import { settingsAddress } from "../dataset/address.js";
import { LANDMARKS } from "../dataset/offers.js";
import { get, path, post } from "../shell/api.js";
import { Problem, wasAborted } from "../shell/problem.js";
import { go, refresh } from "../shell/router.js";
import { fill, h } from "../ui/element.js";
import { form } from "../ui/form.js";
import { notices } from "../ui/notices.js";
import { isUnfinished, percentDone, subjectLine } from "./status.js";

const WAIT_SECONDS = 0.5;
const RETRY_MS = 2000;
const WORKER_START_MS = 30_000; // a service answers before its worker has started
const WORKER_EXPECTED = { message: "The job is waiting for a worker, which takes a moment to start after a restart." };

export function progressView(first, signal) {
  const title = first.kind === "compare" ? "Comparing the families" : "Training the model";
  const bar = h("progress", { "aria-label": title });
  const stage = h("span", { role: "status" });
  const elapsed = h("span", { class: "soft" });
  const done = h("strong");
  const warnings = h("div", { class: "warnings", role: "status" });
  let warned;
  let unattendedSince;

  function warn(list) {
    if (warned !== (warned = JSON.stringify(list))) fill(warnings, notices(list, remedy));
  }

  function remedy(message) {
    return first.dataset_id && message.includes("landmarks=") && h("button", { class: "small", name: "landmarks" }, "Stop and use landmarks");
  }

  async function cancel(_, button) {
    const page = location.hash;
    await post(path`/jobs/${first.id}/cancel`);
    if (button?.name === "landmarks" && location.hash === page) {
      go(settingsAddress({ id: first.dataset_id }, { job: first.id }, { landmarks: LANDMARKS }));
    }
  }

  function show(job) {
    const words = job.status === "queued" ? "Waiting for its turn" : "Running";
    if (stage.textContent !== words) stage.textContent = words; // or a screen reader would repeat it
    bar.value = job.progress;
    elapsed.textContent = job.started_at ? ` for ${clock(Date.now() - new Date(job.started_at))}` : "";
    done.textContent = percentDone(job);
    const isUnattended = ({ code }) => code === "no_live_worker";
    unattendedSince = job.warnings.some(isUnattended) ? unattendedSince ?? Date.now() : undefined;
    const isEarly = Date.now() - unattendedSince < WORKER_START_MS;
    warn(job.warnings.map((warning) => (isEarly && isUnattended(warning) ? WORKER_EXPECTED : warning)));
  }

  async function follow() {
    try {
      const job = await get(path`/jobs/${first.id}`, { query: { wait: WAIT_SECONDS }, signal });
      if (!isUnfinished(job)) return refresh();
      show(job);
      follow();
    } catch (error) {
      if (wasAborted(error)) return;
      if (!(error instanceof Problem)) throw error;
      if (error.status < 500) return refresh();
      unattendedSince = undefined;
      warn([{ message: "The service is not answering. The job is kept, and this page keeps asking." }]);
      setTimeout(follow, RETRY_MS);
    }
  }

  show(first);
  follow();
  return h("section", { class: "card job" }, form(
    cancel,
    h("div", { class: "stack tight" }, h("h1", title), subjectLine(first)),
    h("div", { class: "stack tight" }, h("div", { class: "spread" }, h("p", stage, elapsed), done), bar),
    warnings,
    h("div", { class: "actions spread" },
      h("p", { class: "soft small" }, "You can leave this page. The job goes on, and is listed under Jobs."),
      h("button", "Cancel"))));
}

function clock(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
