// One of the API's lists as a table, with search, paging and deletion. It is kept up to date while it is in view.

import { get, remove } from "../shell/api.js";
import { latest } from "../shell/latest.js";
import { Problem, wasAborted } from "../shell/problem.js";
import { ask } from "../ui/dialog.js";
import { announce, fill, h, verbatim } from "../ui/element.js";
import { failure } from "../ui/failure.js";
import { pager } from "../ui/pager.js";
import { table } from "../ui/table.js";

const PAGE_SIZE = 10;
const REFRESH_MS = 2000;

/**
 * `deletion`, if items can be deleted, is `{ name(item), consequence }`.
 * `oncount(total)` is told how many items there are. Nothing is fetched before `load()`.
 */
export function listing({ title, route, columns, empty, deletion, signal, oncount }) {
  const prompt = `Search ${title.toLowerCase()}`;
  const search = h("input", { type: "search", "aria-label": prompt, placeholder: `${prompt} by name`, oninput: () => load(0) });
  const searchBar = h("div", { class: "search", hidden: true }, search);
  const body = h("div", h("div", { class: "empty" }, h("p", { class: "working" }, "Loading")));
  const pages = pager(PAGE_SIZE, load);
  const element = h("div", { class: "card flush listing", tabindex: -1 }, searchBar, body, pages.element);
  const allColumns = deletion
    ? [...columns, { title: h("span", { class: "unseen" }, "Actions"), class: "action", cell: deleteButton }]
    : columns;
  const nextSignal = latest(signal);
  let wanted = 0;
  let shown;
  let timer;

  async function load(offset = wanted) {
    wanted = offset;
    clearTimeout(timer);
    const text = search.value.trim();
    try {
      const page = await get(route, { query: { limit: PAGE_SIZE, offset, brief: true, search: text || null }, signal: nextSignal() });
      if (offset > 0 && !page.items.length) return await load(offset - PAGE_SIZE);
      const nothing = text ? ["Nothing matches “", verbatim(text), "”."] : empty;
      show([page, text], () => (page.total ? table(title, allColumns, page.items) : h("div", { class: "empty" }, h("p", nothing))));
      pages.update(offset, page.total);
      searchBar.hidden = !text && !page.total;
      if (!text) oncount?.(page.total);
    } catch (error) {
      if (wasAborted(error)) return;
      if (!(error instanceof Problem)) throw error;
      show(error.detail, () => failure(error, load));
      pages.update(0, 0);
      if (error.status < 500) return; // asking again would only repeat a prompt for the key
    }
    timer = setTimeout(refresh, REFRESH_MS);
  }

  function refresh() {
    if (signal.aborted) return;
    if (element.offsetParent && !document.hidden) load();
    else timer = setTimeout(refresh, REFRESH_MS);
  }

  /** Draws only a change, since drawing loses the selection and a screen reader's place. */
  function show(state, draw) {
    if (shown === (shown = JSON.stringify(state))) return;
    const focused = body.contains(document.activeElement) && document.activeElement;
    fill(body, draw());
    const isSame = (control) => control.href === focused.href && control.ariaLabel === focused.ariaLabel;
    if (focused) ([...body.querySelectorAll("a, button")].find(isSame) ?? element).focus({ preventScroll: true });
  }

  function deleteButton(item) {
    const name = deletion.name(item);
    async function onclick() {
      const deleted = await ask({
        title: ["Delete ", verbatim(name), "?"],
        content: h("p", { class: "soft" }, deletion.consequence),
        action: "Delete",
        danger: true,
        submit: () => remove(`${route}/${item.id}`),
      });
      if (!deleted) return;
      element.focus();
      announce(`Deleted ${name}`);
      await load();
    }
    return h("button", { class: "quiet small", "aria-label": `Delete ${name}`, onclick }, "Delete");
  }

  return { title, element, load };
}
