// The field for the target column, which is never guessed.

import { fill, h, verbatim } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { plural } from "../ui/format.js";

const FEW_VALUES = 20;

/** `update(name)` says what the chosen column holds. */
export function targetField({ columns }) {
  const hasFew = (column) => column.n_distinct >= 2 && column.n_distinct <= FEW_VALUES;
  const group = (label, members) => members.length > 0
    && h("optgroup", { label }, members.map(({ name }) => h("option", { value: name }, name)));
  const hint = h("span");
  const control = h("select", { name: "target", required: true },
    h("option", { value: "" }, "Choose a column"),
    group("With a few different values", columns.filter(hasFew)),
    group("Other columns", columns.filter((column) => !hasFew(column))));

  function update(name) {
    const column = columns.find((each) => each.name === name);
    if (!column) return fill(hint, "One that holds a class, such as yes or no.");
    const examples = column.examples.map((example, index) => [index ? ", " : ": ", verbatim(example)]);
    const more = examples.length > 0 && examples.length < column.n_distinct;
    return fill(hint, plural(column.n_distinct, "value"), examples, more && ", …");
  }
  return { element: field("Column to predict", control, hint), update };
}
