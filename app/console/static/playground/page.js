// The playground: points in a plane, and an SVM that is refitted as they change.

import { post } from "../shell/api.js";
import { Problem, wasAborted } from "../shell/problem.js";
import { announce, fill, h } from "../ui/element.js";
import { count, plural } from "../ui/format.js";
import { notices } from "../ui/notices.js";
import { tiles } from "../ui/tiles.js";
import { edit } from "./editor.js";
import { mark, plane } from "./plane.js";
import { preset, presetNames } from "./presets.js";
import { settings } from "./settings.js";
import { TASKS } from "./tasks.js";

const MAX_POINTS = 500;
const RESOLUTION = 97;
const CLASSES = TASKS.classification.classes;

export default function playgroundPage({ signal }) {
  // Each task keeps its own points, and what they were before each change.
  const histories = Object.fromEntries(Object.keys(TASKS).map((name) => [name, [preset(name)]]));
  const points = () => histories[task].at(-1);
  let task = null;
  let supportVectors = new Set();

  const picture = plane();
  const refit = oneAtATime(fit);
  const options = settings(() => (options.values().task === task ? refit() : showTask()));
  const sides = CLASSES.map((_, side) => h("input", { type: "radio", name: "side", checked: !side, class: "unseen" }));
  const sidePicker = h("div", { class: "segments", role: "radiogroup", "aria-label": "Class of new points" },
    sides.map((input, side) => h("label", input, mark(side), `Class ${CLASSES[side]}`)));
  const undoButton = h("button", { class: "quiet", onclick: undo }, "Undo");
  const keys = h("p", { class: "keys small soft" });
  const presets = h("div", { class: "presets", role: "group", "aria-label": "Start from" });
  const prompt = h("p", { class: "prompt" });
  const outcome = h("div", { class: "stack outcome" });
  const trouble = h("div", { class: "trouble", role: "alert" });

  function showTask() {
    task = options.values().task;
    sidePicker.hidden = !TASKS[task].classes;
    fill(keys, Object.entries({ ...TASKS[task].keys, support: "support vector" }).map(([name, meaning]) => h("span", h("i", { class: name }), meaning)));
    fill(presets, presetNames(task).map((name) => h("button", { onclick: () => change(preset(task, name)) }, name)));
    picture.showFit(null);
    showPoints();
  }

  function showPoints() {
    undoButton.ariaDisabled = String(histories[task].length === 1);
    picture.showPoints(points(), supportVectors);
    refit();
  }

  function change(next, { undoable = true } = {}) {
    if (!undoable) histories[task].pop();
    histories[task].push(next);
    showPoints();
  }

  function undo() {
    if (histories[task].length === 1) return announce("There is nothing to undo.");
    histories[task].pop();
    showPoints();
    announce(`Undone. ${plural(points().length, "point")}.`);
  }

  function showTrouble(detail, action) {
    // Drawing the same message again would make a screen reader repeat it, and take the focus from its button.
    if (trouble.firstChild?.textContent !== detail) fill(trouble, h("p", { class: "problem" }, detail), action);
  }

  async function fit() {
    const [sent, values] = [points(), options.values()];
    const { classes, look, figures } = TASKS[values.task];
    const lacking = whatIsLacking(sent, classes);
    const json = { X: sent.map(({ x, y }) => [x, y]), y: classes && sent.map(({ side }) => side), resolution: RESOLUTION, ...values };
    let fitted = null;
    try {
      if (!lacking) fitted = await post("/playground", { json, signal });
      fill(trouble);
    } catch (error) {
      if (wasAborted(error)) return;
      if (!(error instanceof Problem)) throw error;
      showTrouble(error.detail, h("button", { class: "small", onclick: refit }, "Try again"));
    }
    if (values.task !== task) return; // the new task's fit comes next
    supportVectors = new Set(fitted?.support_vectors.map((row) => sent[row]));
    picture.showPoints(points(), supportVectors);
    picture.showFit(fitted, fitted && look(fitted, values));
    fill(prompt, lacking);
    fill(outcome,
      tiles([[count(sent.length), "points"], [count(fitted?.support_vectors.length), "support vectors"], ...figures(fitted)]),
      notices(fitted?.warnings ?? []));
  }

  edit(picture, {
    points,
    undo,
    choose(side) {
      if (!TASKS[task].classes) return;
      sides[side].checked = true;
      announce(`Class ${CLASSES[side]}`);
    },
    add(place, isOther) {
      if (points().length >= MAX_POINTS) return showTrouble(`The playground takes ${MAX_POINTS} points. Remove some first.`);
      const { classes } = TASKS[task];
      const side = classes ? Number(sides[1].checked !== isOther) : 0;
      change([...points(), { ...place, side }]);
      announce(`Added${classes ? ` to class ${classes[side]}` : ""}. ${plural(points().length, "point")}.`);
    },
    remove(point) {
      if (point) change(points().filter((other) => other !== point));
      announce(point ? `Removed. ${plural(points().length, "point")}.` : "No point is here.");
    },
    move(point, place, undoable) {
      if (!points().includes(point)) return point; // an undo in mid-drag took it away
      const moved = { ...point, ...place };
      if (supportVectors.has(point)) supportVectors.add(moved);
      change(points().map((other) => (other === point ? moved : other)), { undoable });
      return moved;
    },
  }, signal);
  Object.assign(picture.element, { tabIndex: 0, role: "application", ariaLabel: "The plane" });
  picture.element.setAttribute("aria-describedby", "plane-keys");
  picture.element.append(prompt);
  showTask();

  return [
    h("div", { class: "stack tight" },
      h("h1", "Playground"),
      h("p", { class: "soft" }, "A support vector machine separates two classes by the widest margin that it can, fits a tube to a curve, or encloses what is usual. Add points and watch it follow. Nothing is stored.")),
    h("div", { class: "split playground" },
      h("div", { class: "stack" },
        h("div", { class: "spread" }, sidePicker,
          h("div", { class: "edits" }, undoButton, h("button", { class: "quiet", onclick: () => change([]) }, "Clear"))),
        picture.element,
        keys,
        h("p", { class: "hint", id: "plane-keys" },
          "Click or tap to add a point, and again to remove it. Drag one to move it. ",
          "By keyboard: arrows aim, N finds the next point, Enter adds, Delete removes, M picks a point up or puts it down, A or B picks the class, and Ctrl+Z undoes.")),
      h("div", { class: "stack" }, presets, h("div", { class: "card stack" }, options.element, outcome))),
    trouble,
  ];
}

function whatIsLacking(points, classes) {
  if (!classes) return !points.length && "Add a point.";
  const empty = classes.filter((_, side) => !points.some((point) => point.side === side));
  return empty.length > 0 && `Add a point of class ${empty.join(" and one of class ")}.`;
}

/** Runs `work` one at a time. Calls made meanwhile become one more run, which sees the latest state. */
function oneAtATime(work) {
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
