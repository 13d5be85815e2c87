// Draws a precision and recall curve, and reports the recall that is clicked or dragged to.

import { h, svg } from "../ui/element.js";

const MAX_DRAWN = 1000;
const TICKS = [0, 25, 50, 75, 100];

/** The marks are positioned elements, so that they and the text keep their size on any screen. */
export function curveChart({ points, present }, stops, onpick) {
  const step = Math.ceil(points.length / MAX_DRAWN);
  const drawn = points.filter((_, index) => index % step === 0 || index === points.length - 1);
  const chosen = h("i", { class: "mark chosen-point" });
  const plot = h("div", { class: "plot", onpointerdown, onpointermove },
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("path", { class: "rules", d: TICKS.map((at) => `M0 ${at}H100M${at} 0V100`).join("") }),
      svg("polyline", { points: drawn.map(({ recall, precision }) => `${100 * recall},${100 * (1 - precision)}`).join(" ") })),
    stops.map((stop) => place(h("i", { class: "mark stop" }), stop)),
    present.precision != null && place(h("i", { class: "mark present-point" }), present),
    chosen);

  function onpointerdown(event) {
    if (event.button !== 0) return;
    plot.setPointerCapture(event.pointerId);
    onpointermove(event);
  }

  function onpointermove({ pointerId, clientX }) {
    if (!plot.hasPointerCapture(pointerId)) return;
    const { left, width } = plot.getBoundingClientRect();
    onpick((clientX - left) / width);
  }

  const ticks = (axis) => h("div", { class: `ticks ${axis}` }, TICKS.map((at) => h("span", `${at}%`)));
  return {
    element: h("div", { class: "curve", role: "img", "aria-label": "Precision against recall" },
      h("p", { class: "spread" },
        h("span", "Precision"),
        h("span", { class: "row" }, h("span", h("i", { class: "mark present-point" }), "This version"), h("span", h("i", { class: "mark chosen-point" }), "Chosen"))),
      ticks("upright"), plot, ticks("level"),
      h("p", { class: "level-title" }, "Recall")),
    show: (point) => place(chosen, point),
  };
}

function place(mark, { recall, precision }) {
  mark.style.setProperty("--x", recall);
  mark.style.setProperty("--y", precision);
  return mark;
}
