// Adds, moves and removes points by pointer, touch and keyboard.

import { announce } from "../ui/element.js";
import { TOP } from "./plane.js";

const HIT_RADIUS_PX = 10;
const DRAG_PX = 4;
const STEP = 0.05;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** `board` has `points()`, `add(place, isOther)`, `remove(point)`, `move(point, place, isFirst)`, `choose(side)` and `undo()`. */
export function edit({ element, showCursor }, board) {
  let cursor = { x: 0, y: 0 };
  let held = null;

  function placeOf({ clientX, clientY }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return within((2 * (clientX - left)) / width - 1, TOP * (1 - (2 * (clientY - top)) / height));
  }

  function nearest({ x, y }, reach) {
    const away = (point) => Math.hypot(point.x - x, point.y - y);
    return board.points().filter((point) => away(point) <= reach).sort((a, b) => away(a) - away(b))[0];
  }

  element.addEventListener("pointerdown", (event) => {
    held = { point: nearest(placeOf(event), (2 * HIT_RADIUS_PX) / element.clientWidth), from: event, moved: false };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    // On a touch screen, dragging scrolls the page.
    if (!held?.point || event.buttons !== 1 || event.pointerType === "touch") return;
    if (!held.moved && Math.hypot(event.x - held.from.x, event.y - held.from.y) < DRAG_PX) return;
    held.point = board.move(held.point, placeOf(event), !held.moved);
    held.moved = true;
  });
  element.addEventListener("click", (event) => {
    if (!held?.point) board.add(placeOf(event), event.shiftKey);
    else if (!held.moved) board.remove(held.point);
    held = null;
  });
  element.addEventListener("keydown", (event) => {
    const { key, shiftKey } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) {
      if (key !== "z" || event.altKey) return;
      board.undo();
    } else if (key in ARROWS) {
      const [across, up] = ARROWS[key].map((sign) => sign * STEP * (shiftKey ? 5 : 1));
      showCursor((cursor = within(cursor.x + across, cursor.y + up)));
      announce(`${cursor.x.toFixed(2)} across, ${cursor.y.toFixed(2)} up`);
    } else if (key === "Enter" || key === " ") board.add(cursor, shiftKey);
    else if (key === "Delete" || key === "Backspace") board.remove(nearest(cursor, STEP));
    else if (/^[ab]$/i.test(key)) board.choose("ab".indexOf(key.toLowerCase()));
    else return;
    event.preventDefault();
  });
}

function within(x, y) {
  const clamp = (value, most) => Math.min(Math.max(value, -most), most);
  return { x: clamp(x, 1), y: clamp(y, TOP) };
}
