// One of the API's lists as a table, with paging and deletion.

import { get, remove } from "../shell/api.js";
import { Problem, wasAborted } from "../shell/problem.js";
import { ask } from "../ui/dialog.js";
import { announce, fill, h, verbatim } from "../ui/element.js";
import { generalProblem } from "../ui/form.js";
import { pager } from "../ui/pager.js";
import { table } from "../ui/table.js";

const PAGE_SIZE = 10;

/**
 * `deletion`, if items can be deleted, is `{ name(item), consequence }`.
 * `onload(page)` follows each page that is shown. Nothing is fetched before `load()`.
 */
export function listing({ title, route, columns, empty, deletion, signal, onload }) {
  const body = h("div", h("div", { class: "empty" }, h("p", { class: "working" }, "Loading")));
  const pages = pager(PAGE_SIZE, load);
  const element = h("div", { class: "card flush listing", tabindex: -1 }, body, pages.element);
  const allColumns = deletion
    ? [...columns, { title: h("span", { class: "unseen" }, "Actions"), class: "action", cell: deleteButton }]
    : columns;
  let wanted = 0;

  async function load(offset = wanted) {
    wanted = offset;
    try {
      const page = await get(route, { query: { limit: PAGE_SIZE, offset, brief: true }, signal });
      if (offset !== wanted) return;
      if (offset > 0 && !page.items.length) return await load(offset - PAGE_SIZE);
      const focused = body.contains(document.activeElement) && document.activeElement;
      fill(body, page.total ? table(title, allColumns, page.items) : h("div", { class: "empty" }, h("p", empty)));
      if (focused) ([...body.querySelectorAll("a")].find((link) => link.href === focused.href) ?? element).focus({ preventScroll: true });
      pages.update(offset, page.total);
      onload?.(page);
    } catch (error) {
      if (error instanceof Problem) fill(body, generalProblem(error.detail));
      else if (!wasAborted(error)) throw error;
    }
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
