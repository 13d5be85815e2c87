// Headline figures.

import { h } from "./element.js";

/** Each is `[figure, meaning]`, or false to leave it out. */
export function tiles(figures) {
  const shown = figures.filter(Boolean);
  return shown.length > 0 && h("dl", { class: "tiles" }, shown.map(([figure, meaning]) => h("div", h("dt", meaning), h("dd", figure))));
}
