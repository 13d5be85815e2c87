// The fields of one row. A wide model shows a few at a time, and a search finds the rest.

import { Problem } from "../shell/problem.js";
import { fill, h, newId, verbatim } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { count } from "../ui/format.js";

const MAX_FIELDS = 36;
const MAX_FOUND = 12;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const { format: short } = new Intl.NumberFormat("en", { maximumSignificantDigits: 6, useGrouping: false });

/** `inputs` is the reply of GET /models/{id}/inputs. `cells()` gives `[column, value]` pairs, or throws a Problem. */
export function rowFields({ items, sparse }) {
  const columns = items.map((input, index) => ({ ...input, key: `cell-${index}`, text: textOf(input.typical) }));
  const grid = h("div", { class: "grid inputs" });
  const status = h("p", { class: "hint", role: "status" });
  const search = h("input", { type: "search", oninput: show });
  const isWide = columns.length > MAX_FIELDS;
  const most = isWide ? MAX_FOUND : MAX_FIELDS;

  function show() {
    const wanted = search.value.trim().toLowerCase();
    const rank = ({ name, text }) => (name.toLowerCase() === wanted ? 0 : sparse && !Number(text) ? 2 : 1);
    const found = columns.filter(({ name }) => name.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
    fill(grid, found.slice(0, most).map((column) => cellField(column, sparse)));
    fill(status, `Showing ${Math.min(found.length, most)} of ${count(columns.length)}. The others keep their values.`);
  }

  function read({ kind, key, name, text }) {
    if (!text.trim()) return sparse ? 0 : null;
    if (kind !== "numeric") return text;
    if (NUMBER.test(text.trim()) && Number.isFinite(Number(text))) return Number(text);
    if (!grid.querySelector(`[name=${key}]`)) {
      search.value = name;
      show();
    }
    throw new Problem({ field: key, detail: "Write a number, such as 12.5, or leave it empty." });
  }

  show();
  return {
    element: [isWide && h("div", { class: "stack tight" }, field("Find a column", search), status), grid],
    cells: () => columns.map((column) => [column.name, read(column)]),
    /** Takes `[column, value]` pairs. */
    set(cells) {
      const values = new Map(cells);
      for (const column of columns) if (values.has(column.name)) column.text = textOf(values.get(column.name));
      show();
    },
    /** The field of the column that a Problem's detail quotes. */
    fieldOf: ({ detail }) => columns.find(({ name }) => detail.includes(`'${name}'`))?.key,
  };
}

/** The API reads a vector from its text too. */
function textOf(value) {
  return Array.isArray(value) ? `[${value.join(", ")}]` : String(value ?? "");
}

function cellField(column, sparse) {
  const { kind, name, key } = column;
  const attributes = { name: key, id: newId(), oninput: ({ target }) => (column.text = target.value) };
  const isLong = kind === "text" || kind === "vector";
  let control;
  if (kind === "categorical") {
    const choices = new Set([...column.categories, column.text, ""]);
    control = h("select", attributes, [...choices].map((value) => h("option", { value }, value || "(empty)")));
  } else if (isLong) control = h("textarea", { ...attributes, rows: 4 });
  else control = h("input", { ...attributes, autocomplete: "off", spellcheck: "false" });
  control.value = column.text;
  const element = field([sparse && "Feature ", verbatim(name)], control, hintOf(column));
  element.classList.toggle("whole", isLong);
  return element;
}

function hintOf({ kind, low, high, length }) {
  if (kind === "vector") return `A list of ${count(length)} numbers. At first, that of one training row.`;
  if (kind === "text") return "At first, the words of one training row. Write any text.";
  if (low == null) return null;
  const [from, to] = kind === "date" ? [low, high] : [low, high].map(short);
  return from === to ? `always ${from} in training` : `${from} to ${to}`;
}
