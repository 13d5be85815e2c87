// Adds, moves and removes points by pointer, touch and keyboard.

import { announce } from "../ui/element.js";
import { TOP } from "./plane.js";

// In pixels: how near a press must be to take a point, and how far it must go to be a drag.
const FINGER = { reach: 14, slack: 10 };
const MOUSE = { reach: 10, slack: 4 };
const STEP = 0.05;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * `board` has `points()`, `add(place, isOther)`, `remove(point)`, `move(point, place, isFirst)`, `choose(side)`
 * and `undo()`. Ctrl+Z is heard on the whole page until `signal` aborts.
 */
export function edit(picture, board, signal) {
  byPointer(picture, board);
  byKeyboard(picture, board);
  document.addEventListener("keydown", (event) => {
    const isUndo = (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey && letterOf(event) === "z";
    if (!isUndo || event.target.matches(":read-write")) return; // a text field has its own undo
    event.preventDefault();
    board.undo();
  }, { signal });
}

function byPointer({ element }, board) {
  let held = null;

  function placeOf({ clientX, clientY }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return onPlane((2 * (clientX - left)) / width - 1, TOP * (1 - (2 * (clientY - top)) / height));
  }

  element.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary) return;
    const { reach, slack } = event.pointerType === "touch" ? FINGER : MOUSE;
    held = { point: nearest(board, placeOf(event), (2 * reach) / element.clientWidth), from: event, slack };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!held?.point || event.buttons !== 1 || event.pointerId !== held.from.pointerId) return;
    if (held.moved || Math.hypot(event.x - held.from.x, event.y - held.from.y) >= held.slack) drag(board, held, placeOf(event));
  });
  // A finger on a point moves it. Anywhere else it scrolls the page.
  element.addEventListener("touchmove", (event) => held?.point && event.cancelable && event.preventDefault(), { passive: false });
  element.addEventListener("click", (event) => {
    if (!held?.point) board.add(placeOf(event), event.shiftKey);
    else if (!held.moved) board.remove(held.point);
    held = null;
  });
}

function byKeyboard({ element, showCursor }, board) {
  let cursor = { x: 0, y: 0 };
  let held = null;

  function aim({ x, y }, news = "") {
    showCursor((cursor = { x, y }), Boolean(held));
    announce(`${news}${x.toFixed(2)} across, ${y.toFixed(2)} up`);
  }

  function pickUp() {
    const point = nearest(board, cursor, STEP);
    if (!point) return announce("No point is here. N goes to the next one.");
    held = { point };
    aim(point, "Picked up. Arrows move it, and Enter puts it down. ");
  }

  function putDown() {
    if (!held) return;
    held = null;
    aim(cursor, "Put down. ");
  }

  function visitNext(step) {
    const points = board.points();
    const at = points.indexOf(nearest(board, cursor, STEP));
    if (points.length) aim(points.at((at + step) % points.length), "Point at ");
  }

  element.addEventListener("blur", putDown);
  element.addEventListener("pointerdown", putDown);
  element.addEventListener("keydown", (event) => {
    const { key, shiftKey } = event;
    const letter = letterOf(event);
    const wasHeld = Boolean(held);
    if (!(key in ARROWS) && key !== "Shift") putDown();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS) {
      const [across, up] = ARROWS[key].map((sign) => sign * STEP * (shiftKey ? 5 : 1));
      aim(onPlane(cursor.x + across, cursor.y + up));
      if (held) drag(board, held, cursor);
    } else if (key === "Enter" || key === " ") {
      if (!wasHeld) board.add(cursor, shiftKey);
    } else if (letter === "m") {
      if (!wasHeld) pickUp();
    } else if (letter === "n") visitNext(shiftKey ? -1 : 1);
    else if (key === "Delete" || key === "Backspace") board.remove(nearest(board, cursor, STEP));
    else if (letter === "a" || letter === "b") board.choose("ab".indexOf(letter));
    else return;
    event.preventDefault();
  });
}

/** However far a held point goes, one undo brings it back. */
function drag(board, held, place) {
  held.point = board.move(held.point, place, !held.moved);
  held.moved = true;
}

function nearest(board, { x, y }, reach) {
  const away = (point) => Math.hypot(point.x - x, point.y - y);
  return board.points().filter((point) => away(point) <= reach).sort((a, b) => away(a) - away(b))[0];
}

/** With a keyboard of another alphabet, the Latin letter of the same key. */
function letterOf({ key, code }) {
  return (/^[ -~]$/.test(key) ? key : /^Key(.)$/.exec(code)?.[1])?.toLowerCase();
}

function onPlane(x, y) {
  const clamp = (value, most) => Math.min(Math.max(value, -most), most);
  return { x: clamp(x, 1), y: clamp(y, TOP) };
}
