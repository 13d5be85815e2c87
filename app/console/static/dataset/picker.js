// A field that takes the name of a column.

import { fill, h, newId } from "../ui/element.js";

const MAX_CHOICES = 1000; // a longer menu is of no use, and slow to draw
const MAX_SUGGESTIONS = 50;

const option = (name) => h("option", { value: name }, name);

/** `groups` are `[label, names]`, `blank` is the text for no choice, and `wrap(control)` makes the field. */
export function columnPicker(attributes, blank, groups, wrap) {
  const names = groups.flatMap(([, members]) => members);
  if (names.length <= MAX_CHOICES) {
    return wrap(h("select", attributes,
      h("option", { value: "" }, blank),
      groups.map(([label, members]) => members.length > 0 && h("optgroup", { label }, members.map(option)))));
  }
  const suggestions = h("datalist", { id: newId() });
  const control = h("input", { ...attributes, list: suggestions.id, autocomplete: "off", placeholder: "Type its name", oninput });

  /** Updates the form at each key. Updating it on blur could move a button between the press and the release of a click. */
  function oninput() {
    suggest();
    control.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function suggest() {
    const wanted = control.value.toLowerCase();
    const found = names.filter((name) => name.toLowerCase().includes(wanted));
    // The last name is always offered, since in the target's list it is the choice of no target.
    fill(suggestions, (found.length > MAX_SUGGESTIONS ? [...found.slice(0, MAX_SUGGESTIONS - 1), found.at(-1)] : found).map(option));
  }
  suggest();
  const element = wrap(control);
  element.append(suggestions);
  return element;
}
