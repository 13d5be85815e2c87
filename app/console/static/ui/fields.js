// Labelled controls. Name a control as the API names its field, and `form` puts that field's Problem beside it.

import { h, newId } from "./element.js";

export function field(label, control, hint) {
  const id = (control.id ||= newId());
  control.setAttribute("aria-describedby", `${id}-problem ${id}-hint`);
  const tick = control.type === "checkbox";
  return h("div", { class: tick ? "field tick" : "field" },
    tick && control,
    h("label", { for: id }, label),
    !tick && control,
    h("p", { class: "problem", id: `${id}-problem` }),
    h("p", { class: "hint", id: `${id}-hint` }, hint));
}

/** A field that also shows its API name, since warnings refer to it by that name. */
export function optionField(label, control, hint, word = control.name) {
  return field(label.toLowerCase() === word.toLowerCase() ? label : [label, " ", h("code", word)], control, hint);
}

/** Each choice is a value, or `[value, label]`. */
export function select(attributes, choices, chosen) {
  return h("select", attributes, choices.map((choice) => {
    const [value, label] = Array.isArray(choice) ? choice : [choice, choice];
    return h("option", { value, selected: value === chosen }, label);
  }));
}
