// A field named `file` that takes a dropped file, or opens the picker by click or keyboard.

import { fill, h, svg, verbatim } from "./element.js";
import { field } from "./fields.js";

/** With `submits`, choosing a file submits the form around it. `file` is one that is chosen already. */
export function dropZone({ label, hint, submits = false, file }) {
  const chosen = h("p", { class: "chosen" });
  const showChosen = () => fill(chosen, [...input.files].map(({ name }) => verbatim(name)));
  // An invisible input covers the zone, so the browser handles the drop.
  const input = h("input", {
    type: "file",
    name: "file",
    required: true,
    ondragenter: () => zone.classList.add("over"),
    ondragleave: () => zone.classList.remove("over"),
    ondrop: () => zone.classList.remove("over"),
    onclick() {
      input.value = ""; // or choosing the same file again would fire no change event
      showChosen();
    },
    onchange() {
      showChosen();
      if (submits && input.files.length) input.form.requestSubmit();
    },
  });
  if (file) {
    const transfer = new DataTransfer();
    transfer.items.add(file);
    input.files = transfer.files;
    showChosen();
  }
  const zone = field(label, input, hint);
  zone.classList.add("drop");
  zone.prepend(svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3" })));
  zone.append(chosen);
  return zone;
}
