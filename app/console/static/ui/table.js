// A table that scrolls sideways, by keyboard too, when the screen is too narrow for it.

import { h } from "./element.js";

/** Each column is `{ title, cell(row, index), class }`. The class `n` aligns numbers, and `wide` hides on a phone. */
export function table(label, columns, rows) {
  return h("div", { class: "scroll", role: "region", "aria-label": label, tabindex: 0 },
    h("table",
      h("thead", h("tr", columns.map((column) => h("th", { scope: "col", class: column.class }, column.title)))),
      h("tbody", rows.map((row, index) =>
        h("tr", columns.map((column) => h("td", { class: column.class }, column.cell(row, index))))))));
}
