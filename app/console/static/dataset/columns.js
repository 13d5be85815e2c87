// The table of columns, in which their kinds are corrected.

import { READ_AS } from "../shell/controls.js";
import { fill, h, verbatim } from "../ui/element.js";
import { field, select } from "../ui/fields.js";
import { showProblem } from "../ui/form.js";
import { count, percent } from "../ui/format.js";
import { pager } from "../ui/pager.js";
import { table } from "../ui/table.js";

const PAGE_SIZE = 50;
const KINDS = { ...READ_AS, date: "Date", vector: "Vector", identifier: "ID: left out", constant: "Constant: left out" };
const LEFT_OUT = ["ignore", "identifier", "constant"];

/** `reveal()` brings the table into view. */
export function columnTable(dataset, reveal) {
  let corrections = new Map();
  let target;
  let group;
  let offset = 0;
  const body = h("div");
  const pages = pager(PAGE_SIZE, draw);
  const applied = () => [...corrections].filter(([name]) => name !== target && name !== group);

  function draw(from = offset) {
    offset = from;
    fill(body, table("Columns", [
      { title: "Column", class: "name", cell: describe },
      { title: "Read as", class: "kind", cell: kindOf },
      { title: "Gaps", class: "n", cell: gaps },
      { title: "Distinct", class: "n wide", cell: (column) => count(column.n_distinct) },
      { title: "Examples", class: "wide examples", cell: (column) => column.examples.map(verbatim) },
    ], dataset.columns.slice(offset, offset + PAGE_SIZE)));
    pages.update(offset, dataset.columns.length);
  }

  function describe({ name, kind, reason }) {
    return [h("strong", verbatim(name)), LEFT_OUT.includes(kind) && h("p", { class: "hint wide" }, reason)];
  }

  function kindOf({ name, kind, reason }) {
    if (name === target) return h("span", { class: "badge accent" }, "To predict");
    if (name === group) return h("span", { class: "badge" }, "Groups the rows");
    if (dataset.sparse) return KINDS[kind];
    const mark = () => control.classList.toggle("left-out", LEFT_OUT.includes(control.value));
    function onchange() {
      if (control.value === kind) corrections.delete(name);
      else corrections.set(name, control.value);
      mark();
    }
    const choices = Object.entries({ [kind]: KINDS[kind], ...READ_AS });
    const control = select({ name, title: reason, onchange }, choices, corrections.get(name) ?? kind);
    mark();
    return field(h("span", { class: "unseen" }, `Read ${name} as`), control);
  }

  function gaps({ n_missing }) {
    if (!n_missing) return h("span", { class: "soft" }, "0");
    const share = n_missing / dataset.n_rows;
    return h("div", { class: "gaps", title: `${percent(share)} of the rows` },
      h("span", { class: "share wide", style: { "--share": share } }), count(n_missing));
  }

  return {
    element: h("div", { class: "stack" },
      !dataset.sparse && h("p", { class: "hint" },
        "Under “Read as”, correct any column that was misread, and leave out any that you will not know when you predict. Gaps are filled for you."),
      h("div", { class: "card flush columns" }, body, pages.element)),
    corrections: () => [...corrections],

    restore(saved) {
      corrections = new Map(saved);
    },

    /** The target and the group column are not features, so their kinds cannot be corrected. */
    setRoles(values) {
      [target, group] = [values.target, values.group_column];
      draw();
    },

    /** The column options of a request. */
    options() {
      const options = {};
      for (const [name, option] of applied()) (options[option] ??= []).push(name);
      return options;
    },

    /** Shows a Problem beside the correction that caused it, if one did. */
    explain({ field: option, detail }) {
      const candidates = applied().filter(([, each]) => each === option).map(([name]) => name);
      const name = candidates.find((each) => detail.includes(`'${each}'`)) ?? candidates[0];
      if (name === undefined) return false;
      reveal();
      const index = dataset.columns.findIndex((column) => column.name === name);
      draw(index - (index % PAGE_SIZE));
      showProblem(body, { field: name, detail });
      return true;
    },
  };
}
