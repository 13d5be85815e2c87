// The field for the target column, which is never guessed.

import { fill, h, newId, verbatim } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { plural } from "../ui/format.js";

const FEW_VALUES = 20;
const MAX_CHOICES = 1000; // a longer menu is of no use, and slow to draw
const MAX_SUGGESTIONS = 50;

const hasFew = (column) => column.n_distinct >= 2 && column.n_distinct <= FEW_VALUES;
const option = ({ name }) => h("option", { value: name }, name);

/** `update(name)` says what the chosen column holds. */
export function targetField({ columns }) {
  const hint = h("span");
  const [few, others] = [columns.filter(hasFew), columns.filter((column) => !hasFew(column))];
  const { control, suggestions } = columns.length > MAX_CHOICES ? search([...few, ...others]) : menu(few, others);

  function update(name) {
    const column = columns.find((each) => each.name === name);
    if (!column) return fill(hint, "One that holds a class, such as yes or no.");
    const examples = column.examples.map((example, index) => [index ? ", " : ": ", verbatim(example)]);
    const more = examples.length > 0 && examples.length < column.n_distinct;
    return fill(hint, plural(column.n_distinct, "value"), examples, more && ", …");
  }
  const element = field("Column to predict", control, hint);
  if (suggestions) element.append(suggestions);
  return { element, update };
}

function menu(few, others) {
  const group = (label, members) => members.length > 0 && h("optgroup", { label }, members.map(option));
  const control = h("select", { name: "target", required: true },
    h("option", { value: "" }, "Choose a column"),
    group("With a few different values", few),
    group("Other columns", others));
  return { control };
}

function search(columns) {
  const suggestions = h("datalist", { id: newId() });
  const control = h("input", { name: "target", required: true, list: suggestions.id, autocomplete: "off", placeholder: "Type its name", oninput: suggest });

  function suggest() {
    const wanted = control.value.toLowerCase();
    fill(suggestions, columns.filter(({ name }) => name.toLowerCase().includes(wanted)).slice(0, MAX_SUGGESTIONS).map(option));
  }
  suggest();
  return { control, suggestions };
}
