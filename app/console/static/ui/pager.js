// Previous and next, for a list that is shown a page at a time.

import { h } from "./element.js";
import { count } from "./format.js";

/** `turn(offset)` shows another page, and then calls the pager's `update`. */
export function pager(size, turn) {
  let position = { offset: 0, total: 0 };
  const exists = (offset) => offset >= 0 && offset < position.total;
  const range = h("span", { class: "soft small", role: "status" });
  const buttons = [["Previous", -size], ["Next", size]].map(([label, step]) => {
    const onclick = () => exists(position.offset + step) && turn(position.offset + step);
    return { step, button: h("button", { type: "button", class: "small", onclick }, label) };
  });
  const element = h("div", { class: "pager", hidden: true }, range, buttons.map(({ button }) => button));

  function update(offset, total) {
    position = { offset, total };
    element.hidden = total <= size;
    const words = `${count(offset + 1)}–${count(Math.min(offset + size, total))} of ${count(total)}`;
    if (range.textContent !== words) range.textContent = words; // or a screen reader would repeat it
    // A disabled button would lose the focus.
    for (const { step, button } of buttons) button.ariaDisabled = String(!exists(offset + step));
  }
  return { element, update };
}
