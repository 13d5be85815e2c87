// Calls the public API. A failure is thrown as a Problem, and a missing key is asked for.
//
// Options: `query` (an object), `json` (a body), `form` (an object, sent as multipart) and `signal`.

import { h } from "../ui/element.js";
import { askForKey, currentKey } from "./key.js";
import { Problem, wasAborted } from "./problem.js";

const UNREACHABLE = { code: "unreachable", detail: "The service did not answer. Check that it is running, then try again." };
const GATEWAY_FAILURES = [502, 503, 504];

export const get = (route, options) => call("GET", route, options);
export const post = (route, options) => call("POST", route, options);
export const put = (route, options) => call("PUT", route, options);
export const remove = (route, options) => call("DELETE", route, options);

/** A template tag that URL-encodes its values: path`/models/${id}`. */
export function path(texts, ...values) {
  return String.raw({ raw: texts }, ...values.map(encodeURIComponent));
}

/** The route's full address. It is relative to the page, so a proxy may serve both under a prefix. */
export function address(route, query = {}) {
  const url = new URL(`.${route}`, document.baseURI);
  url.search = new URLSearchParams(entries(query));
  return url.href;
}

/** The Response itself, for a reply that is not JSON. `transport` stands in for `fetch`. */
export async function send(method, route, { query, json, form, signal, transport = fetch } = {}) {
  const body = form ? formData(form) : JSON.stringify(json);
  for (;;) {
    const key = currentKey();
    const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...(json && { "Content-Type": "application/json" }) };
    const response = await transport(address(route, query), { method, headers, body, signal }).catch(unreachable);
    if (response.ok) return response;
    const problem = await readProblem(response);
    if (problem.status !== 401 && problem.code !== "predict_only_key") throw problem;
    if (key === currentKey() && !(await askForKey(problem))) throw problem;
  }
}

/** Saves the reply as a file, which a plain link could not do with a key. Gives its `headers` and `blob`. */
export async function download(method, route, { filename, ...options } = {}) {
  const response = await send(method, route, options);
  const offered = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition"))?.[1];
  const blob = await response.blob().catch(unreachable);
  const url = URL.createObjectURL(blob);
  const link = h("a", { download: filename ?? offered ?? "download" });
  link.href = url;
  link.click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
  return { headers: response.headers, blob };
}

export async function getText(route, options) {
  return (await send("GET", route, options)).text().catch(unreachable);
}

async function call(method, route, options) {
  return (await send(method, route, options)).json().catch(unreachable);
}

function entries(fields) {
  return Object.entries(fields)
    .flatMap(([name, value]) => [value].flat().map((one) => [name, one]))
    .filter(([, value]) => value != null);
}

function formData(fields) {
  const data = new FormData();
  for (const [name, value] of entries(fields)) data.append(name, value);
  return data;
}

async function readProblem(response) {
  const { status } = response;
  const body = await response.json().catch(() => ({})); // a proxy's error is not JSON
  if (!body.code && GATEWAY_FAILURES.includes(status)) return new Problem(UNREACHABLE);
  return new Problem({ status, detail: `The server answered with status ${status}.`, ...body });
}

function unreachable(error) {
  if (wasAborted(error)) throw error;
  throw new Problem(UNREACHABLE);
}
