// The playground: points in a plane, and an SVM that is refitted as they change.

import { post } from "../shell/api.js";
import { Problem, wasAborted } from "../shell/problem.js";
import { announce, fill, h } from "../ui/element.js";
import { clearProblems, showProblem } from "../ui/form.js";
import { count, figure, plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { tiles } from "../ui/tiles.js";
import { edit } from "./editor.js";
import { mark, plane } from "./plane.js";
import { PRESETS, preset } from "./presets.js";
import { settings } from "./settings.js";

const MAX_POINTS = 500;
const RESOLUTION = 97;
const CLASSES = ["A", "B"];

export default function page({ signal }) {
  let points = preset(PRESETS[0]);
  let supportVectors = new Set();
  const undoStack = [];

  const picture = plane();
  const refit = latestOnly(fit);
  const options = settings(refit);
  const sides = CLASSES.map((_, side) => h("input", { type: "radio", name: "side", checked: !side, class: "unseen" }));
  const undoButton = h("button", { class: "quiet", onclick: undo }, "Undo");
  const prompt = h("p", { class: "prompt" });
  const outcome = h("div", { class: "stack outcome" });
  const panel = h("div", { class: "card stack" }, options.element, h("p", { class: "problem general", role: "alert" }), outcome);

  function show(next, { undoable = true } = {}) {
    if (undoable) undoStack.push(points);
    points = next;
    undoButton.ariaDisabled = String(!undoStack.length);
    picture.showPoints(points, supportVectors);
    refit();
  }

  function undo() {
    if (undoStack.length) show(undoStack.pop(), { undoable: false });
  }

  async function fit() {
    const sent = points;
    const emptyClasses = CLASSES.filter((_, side) => !sent.some((point) => point.side === side));
    const json = { X: sent.map(({ x, y }) => [x, y]), y: sent.map(({ side }) => side), resolution: RESOLUTION, ...options.values() };
    let fitted = null;
    try {
      if (!emptyClasses.length) fitted = await post("/playground", { json, signal });
      clearProblems(panel);
    } catch (error) {
      if (wasAborted(error)) return;
      if (!(error instanceof Problem)) throw error;
      showProblem(panel, error);
    }
    supportVectors = new Set(fitted?.support_vectors.map((row) => sent[row]));
    picture.showPoints(points, supportVectors);
    picture.showFit(fitted);
    fill(prompt, emptyClasses.length > 0 && `Add a point of class ${emptyClasses.join(" and one of class ")}.`);
    fill(outcome, figures(sent, fitted));
  }

  edit(picture, {
    points: () => points,
    undo,
    choose(side) {
      sides[side].checked = true;
      announce(`Class ${CLASSES[side]}`);
    },
    add(place, isOther) {
      if (points.length >= MAX_POINTS) {
        return showProblem(panel, { detail: `The playground takes ${MAX_POINTS} points. Remove some first.` });
      }
      const side = Number(sides[1].checked !== isOther);
      show([...points, { ...place, side }]);
      announce(`Added to class ${CLASSES[side]}. ${plural(points.length, "point")}.`);
    },
    remove(point) {
      if (point) show(points.filter((other) => other !== point));
      announce(point ? `Removed. ${plural(points.length, "point")}.` : "No point is here.");
    },
    move(point, place, undoable) {
      const moved = { ...point, ...place };
      if (supportVectors.has(point)) supportVectors.add(moved);
      show(points.map((other) => (other === point ? moved : other)), { undoable });
      return moved;
    },
  });
  Object.assign(picture.element, { tabIndex: 0, role: "application", ariaLabel: "The plane" });
  picture.element.setAttribute("aria-describedby", "plane-keys");
  picture.element.append(prompt);
  show(points, { undoable: false });

  return [
    h("div", { class: "stack tight" },
      h("h1", "Playground"),
      h("p", { class: "soft" }, "A support vector machine parts two classes by the widest margin that it can. Add points and watch it follow. Nothing is stored.")),
    h("div", { class: "split playground" },
      h("div", { class: "stack" },
        h("div", { class: "spread" },
          h("div", { class: "segments", role: "radiogroup", "aria-label": "Class of new points" },
            sides.map((input, side) => h("label", input, mark(side), `Class ${CLASSES[side]}`))),
          h("div", undoButton, h("button", { class: "quiet", onclick: () => show([]) }, "Clear"))),
        picture.element,
        h("p", { class: "keys small soft" },
          [["boundary", "boundary"], ["margin", "margins"], ["support", "support vector"]].map(([name, meaning]) => h("span", h("i", { class: name }), meaning))),
        h("p", { class: "hint", id: "plane-keys" },
          "Click or tap to add a point, and again to remove it. Drag one with the mouse to move it. ",
          "By keyboard: arrows aim, Enter adds, Delete removes, and A or B picks the class.")),
      h("div", { class: "stack" },
        h("div", { class: "presets", role: "group", "aria-label": "Start from" },
          PRESETS.map((name) => h("button", { onclick: () => show(preset(name)) }, name))),
        panel)),
  ];
}

function figures(points, fit) {
  return [
    tiles([
      [count(points.length), "points"],
      [count(fit?.support_vectors.length), "support vectors"],
      [count(fit?.functional_margins.filter((margin) => margin <= 0).length), "misclassified"],
      [figure(fit?.margin_width), "margin width"],
    ]),
    notices(fit?.warnings ?? []),
  ];
}

/** Runs `work` one at a time. Calls made meanwhile become one more run, which sees the latest state. */
function latestOnly(work) {
  let [running, wanted] = [false, false];
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
