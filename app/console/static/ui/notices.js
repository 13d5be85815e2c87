// The API's warnings, as a list.

import { h } from "./element.js";

export function notices(warnings) {
  return warnings.length > 0 && h("ul", { class: "notices", "aria-label": "Warnings" },
    warnings.map(({ message }) => h("li", message)));
}
