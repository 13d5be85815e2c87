// The API's warnings, as a list.

import { h } from "./element.js";

/** `remedy(message)` may return buttons that act on a warning's advice. */
export function notices(warnings, remedy) {
  return warnings.length > 0 && h("ul", { class: "notices", "aria-label": "Warnings" },
    warnings.map(({ message }) => h("li", message, remedy?.(message))));
}
