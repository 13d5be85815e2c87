// Shows the page that the address's hash names.
//
// A page is a function that takes `{ params, query, signal }` and gives its content, or a
// promise of it. `signal` aborts when the user leaves. The page's h1 takes the focus and names the window.

import { h } from "../ui/element.js";
import { retryButton } from "../ui/failure.js";
import { latest } from "./latest.js";
import { Problem, wasAborted } from "./problem.js";

const main = document.querySelector("main");
let routes = [];
const nextVisit = latest();

/** Each route is `[pattern, page]`. In a pattern `:name` is one segment, and `:name?` may be absent. */
export function startRouter(table) {
  routes = table;
  addEventListener("hashchange", refresh);
  refresh();
}

/** The address of a page: `href("models", id)`. */
export function href(...segments) {
  return `#/${segments.map(encodeURIComponent).join("/")}`;
}

/** With `replace`, the Back button skips the present page. */
export function go(address, { replace = false } = {}) {
  if (address === location.hash) refresh();
  else if (replace) location.replace(address);
  else location.assign(address);
}

export async function refresh() {
  const signal = nextVisit();
  main.setAttribute("aria-busy", "true");
  try {
    const content = await build(signal);
    if (!signal.aborted) show(content);
  } catch (error) {
    if (signal.aborted || wasAborted(error)) return;
    show(failurePage(error));
    if (!(error instanceof Problem)) throw error;
  }
}

async function build(signal) {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  for (const [pattern, page] of routes) {
    const params = match(pattern.split("/"), path.split("/"));
    if (params) return page({ params, query: new URLSearchParams(search), signal });
  }
  throw new Problem({ status: 404, detail: "The console has no page at this address." });
}

function match(parts, segments) {
  if (segments.length > parts.length) return null;
  const params = {};
  for (const [index, part] of parts.entries()) {
    const segment = segments[index];
    if (!part.startsWith(":")) {
      if (part !== segment) return null;
    } else if (segment) {
      params[part.replace(/[:?]/g, "")] = new URLSearchParams(`value=${segment}`).get("value"); // never throws
    } else if (!part.endsWith("?")) return null;
  }
  return params;
}

function show(content) {
  main.replaceChildren(h("div", { class: "page" }, content));
  main.removeAttribute("aria-busy");
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === (location.hash.split("?")[0] || "#/") ? "page" : null;
  }
  scrollTo(0, 0);
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · svmd`;
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
}

function failurePage(error) {
  const missing = error.status === 404;
  return h("div", { class: "empty" },
    h("h1", missing ? "Not found" : "This page could not be shown"),
    h("p", error.message),
    h("div", { class: "row" },
      !missing && retryButton(error, refresh),
      h("a", { class: "button", href: href() }, "Go to the home page")));
}
