// The fields of one row. A wide model shows a few at a time, and a search finds the rest.

import { fill, h, newId, verbatim } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { count } from "../ui/format.js";

const MAX_FIELDS = 36;
const MAX_FOUND = 12;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const { format: short } = new Intl.NumberFormat("en", { maximumSignificantDigits: 6, useGrouping: false });

/** `inputs` is the reply of GET /models/{id}/inputs. `cells()` gives `[column, value]` pairs. */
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

  /** What is not a plain number, such as $1,200.00, goes as text, which the service reads as it read the file. */
  function read({ kind, text }) {
    if (!text.trim()) return sparse ? 0 : null;
    return kind === "numeric" && NUMBER.test(text.trim()) && Number.isFinite(Number(text)) ? Number(text) : text;
  }

  /** Brings up the field of the column that a Problem's detail quotes first, and gives its name. */
  function showFieldOf({ detail }) {
    const place = ({ name }) => detail.indexOf(`'${name}'`);
    const [column] = columns.filter((each) => place(each) >= 0).sort((a, b) => place(a) - place(b));
    if (column && !grid.querySelector(`[name=${column.key}]`)) {
      search.value = column.name;
      show();
    }
    return column?.key;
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
    showFieldOf,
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
  if (kind === "categorical") control = categoryMenu(column, attributes);
  else if (isLong) control = h("textarea", { ...attributes, rows: 4 });
  else control = h("input", { ...attributes, autocomplete: "off", spellcheck: "false" });
  control.value = column.text;
  const element = field([sparse && "Feature ", verbatim(name)], control, hintOf(column));
  element.classList.toggle("whole", isLong);
  return element;
}

/** The API lists only the common categories, so the last choice opens a box in which to write any other. */
function categoryMenu(column, { name, id, oninput }) {
  const choices = new Set([...column.categories, column.text, ""]);
  const another = h("option", { value: "" }, "Another value…");
  const box = h("input", { name, oninput, autocomplete: "off", "aria-label": `Another value of ${column.name}`, placeholder: "Write it" });
  const menu = h("select", { name, id, oninput: choose }, [...choices].map((value) => h("option", { value }, value || "(empty)")), another);

  function choose() {
    if (another.selected) menu.after(box);
    else box.remove();
    column.text = another.selected ? box.value : menu.value;
  }
  return menu;
}

function hintOf({ kind, low, high, length }) {
  if (kind === "vector") return `A list of ${count(length)} numbers. At first, that of one training row.`;
  if (kind === "text") return "At first, the words of one training row. Write any text.";
  if (low == null) return null;
  const [from, to] = kind === "date" ? [low, high] : [low, high].map(short);
  return from === to ? `always ${from} in training` : `${from} to ${to}`;
}
