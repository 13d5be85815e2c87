// Starts a job on a stored dataset.

import { post } from "../shell/api.js";
import { go, href } from "../shell/router.js";

/** Gives the job, and opens its page unless the user has left the page that holds `origin`. */
export async function startJob(route, json, origin) {
  const job = await post(route, { json, query: { wait: 0 } });
  if (origin.isConnected) go(href("jobs", job.id));
  return job;
}
