// Draws the points and the machine. x runs from −1 to 1, and y upward from −TOP to TOP.

import { fill, h, svg } from "../ui/element.js";
import { contour } from "./contours.js";

export const TOP = 0.75;
const TRANSITION_MS = 140;
const MARKS = ["M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0", "M0 1.3 1.2-.8H-1.2Z"];

export function mark(side) {
  return svg("svg", { class: "mark", viewBox: "-1.4 -1.4 2.8 2.8", "aria-hidden": true },
    svg("path", { class: `point side${side}`, d: MARKS[side], transform: "scale(1 -1)" }));
}

export function plane() {
  const shading = h("canvas");
  const lines = ["margin", "margin", "boundary"].map((name) => svg("path", { class: name }));
  const dots = svg("g");
  const cursor = svg("path", { class: "cursor", d: "M-.05 0h.035M.015 0h.035M0-.05v.035M0 .015v.035" });
  const element = h("div", { class: "plane" }, shading,
    svg("svg", { viewBox: `-1 ${-TOP} 2 ${2 * TOP}`, "aria-hidden": true },
      svg("g", { transform: "scale(1 -1)" }, lines, dots, cursor)));
  let shown = null;
  let frame = 0;

  function paint(axis, grid, { dashed, tint }) {
    shown = grid;
    shade(shading, grid, tint);
    for (const [index, level] of [dashed[0], dashed[1], 0].entries()) {
      lines[index].setAttribute("d", level === undefined ? "" : contour(axis, grid, level));
    }
  }

  return {
    element,
    showPoints(points, supportVectors) {
      fill(dots, points.map((point) =>
        svg("g", { transform: `translate(${point.x} ${point.y})` },
          svg("g", { class: "sized" },
            supportVectors.has(point) && svg("circle", { class: "support", r: 2 }),
            svg("path", { class: `point side${point.side}`, d: MARKS[point.side] })))));
    },
    showCursor({ x, y }, isHolding) {
      cursor.classList.toggle("holding", isHolding);
      cursor.setAttribute("transform", `translate(${x} ${y})`);
    },
    /** Animates from the current fit to this one, with the `look` of its task. Null clears it. */
    showFit(fit, look) {
      cancelAnimationFrame(frame);
      element.classList.toggle("fitted", Boolean(fit));
      if (!fit) {
        shown = null;
        return;
      }
      const [from, start] = [shown, performance.now()];
      const jumps = !from || matchMedia("(prefers-reduced-motion)").matches;
      (function step() {
        const share = (performance.now() - start) / TRANSITION_MS;
        if (jumps || share >= 1) return paint(fit.axis, fit.grid, look);
        const left = (1 - share) ** 2;
        paint(fit.axis, fit.grid.map((row, i) => row.map((f, j) => f + left * (from[i][j] - f))), look);
        frame = requestAnimationFrame(step);
      })();
    },
  };
}

/** One pixel a node, which the browser smooths. */
function shade(canvas, grid, tint) {
  const size = (canvas.width = canvas.height = grid.length);
  const style = getComputedStyle(document.documentElement);
  const hues = ["--blue", "--orange"].map((name) =>
    style.getPropertyValue(name).match(/\w\w/g).map((pair) => parseInt(pair, 16)));
  const pixels = new ImageData(size, size);
  for (const [at, strength] of grid.toReversed().flat().map(tint).entries()) {
    pixels.data.set(hues[Number(strength > 0)], 4 * at);
    pixels.data[4 * at + 3] = 255 * Math.abs(strength);
  }
  canvas.getContext("2d").putImageData(pixels, 0, 0);
}
