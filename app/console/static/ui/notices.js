// The API's warnings, as a list.

import { worded } from "../shell/wording.js";
import { h } from "./element.js";
import { count } from "./format.js";

const MAX_SHOWN = 100; // a wide table may have a warning for each column

/** `remedy(message)` may return buttons that act on a warning's advice. */
export function notices(warnings, remedy) {
  return warnings.length > 0 && h("ul", { class: "notices", "aria-label": "Warnings" },
    warnings.slice(0, MAX_SHOWN).map((warning) => h("li", worded(warning), remedy?.(warning.message))),
    warnings.length > MAX_SHOWN && h("li", `And ${count(warnings.length - MAX_SHOWN)} more, which the API lists.`));
}
