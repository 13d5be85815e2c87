// The charts of the model's report, in a shadow root so that its styles and the console's stay apart.

import { download, getText, path } from "../shell/api.js";
import { h } from "../ui/element.js";
import { loadInto } from "../ui/failure.js";
import { form } from "../ui/form.js";

// The one place where the console parses markup. The server has escaped users' text in it.
const markup = { createHTML: (html) => html };
const policy = globalThis.trustedTypes?.createPolicy("report", markup) ?? markup;

const TECHNICAL = "#margin-loss, #bounds, #certificate, #training";
// Each section becomes a card, within which a table that is too wide scrolls.
// The report's colours are the console's, and are inherited.
const AS_CARDS = `
  :host { --page: var(--surface); }
  .cards { display: grid; grid-template-columns: minmax(0, 1fr); gap: var(--s5); }
  table { max-width: none; }
  section { margin: 0; padding: clamp(var(--s4), 3vw, var(--s5)); border: 1px solid var(--rule);
    border-radius: var(--radius-l); background: var(--surface); box-shadow: var(--shadow); overflow-x: auto; }
  h2 { font-size: var(--text-l); font-weight: 600; letter-spacing: -.01em; }
  h2 + p { color: var(--soft); }
  #picture .panels:not(.several) figure { margin-inline: auto; width: 100%; }
  @media (min-width: 64rem) {
    .cards { grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); }
    .cards > * { grid-column: 1 / -1; }
    .cards:not(:has(.several)) > :is(#confusion:has(+ #worst-rows), #confusion + #worst-rows) { grid-column: auto; }
  }
  :focus-visible { outline: 2px solid var(--accent); }`;

const route = ({ id }) => path`/models/${id}/report`;

export function reportButton(model, signal) {
  const filename = `${model.name ? `${model.name}-${model.version}` : model.id}-report.html`;
  return form(() => download("GET", route(model), { filename, signal }),
    h("div", { class: "actions" }, h("button", { class: "small" }, "Download the report")));
}

/** Returns an empty element, and fills it when the charts have loaded. */
export function charts(model, signal) {
  const holder = h("div", { class: "stack", tabindex: -1 });
  loadInto(holder, "Drawing the charts", async () => adopt(await getText(route(model), { signal }), model));
  return holder;
}

function adopt(page, model) {
  // The head is cut off first: parsing its <style> would break the console's policy.
  const [, css, body] = /<style>(.*?)<\/style>.*?(<main>.*<\/main>)/s.exec(page);
  const main = new DOMParser().parseFromString(policy.createHTML(body), "text/html").querySelector("main");
  for (const shownAbove of main.querySelectorAll("#verdict, #findings")) shownAbove.remove();
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css + AS_CARDS);
  const technical = model.n_rows != null && shadowed(sheet, [...main.querySelectorAll(TECHNICAL)]);
  return [
    shadowed(sheet, [...main.children]),
    technical && h("details", h("summary", model.classes ? "Losses, bounds, certificate and settings" : "Certificate and settings"), technical),
  ];
}

/** Moves the sections into a shadow root. */
function shadowed(sheet, sections) {
  const host = h("div");
  host.attachShadow({ mode: "open" }).append(h("div", { class: "cards" }, sections));
  host.shadowRoot.adoptedStyleSheets = [sheet];
  return host;
}
