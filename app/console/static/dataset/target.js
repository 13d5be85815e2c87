// The fields for the target column, which is never guessed, and for the task, which follows from it.

import { fill, h, verbatim } from "../ui/element.js";
import { field, optionField, select } from "../ui/fields.js";
import { plural } from "../ui/format.js";
import { columnPicker } from "./picker.js";

export const NO_TARGET = "None: find unusual rows";

// The API refuses or questions a numeric target as classes from about these many values.
const FEW_VALUES = 20;
const FEW_IF_RARE = 10;
const TASKS = [["classification", "A class"], ["regression", "A number"], ["anomaly", "Nothing: find unusual rows"]];

const hasFew = (column) => column.n_distinct >= 2 && column.n_distinct <= FEW_VALUES;
const names = (columns) => columns.map(({ name }) => name);

/** `update()` says what the chosen column holds. */
export function targetFields(dataset) {
  return dataset.sparse ? sparseFields(dataset) : tableFields(dataset);
}

function tableFields({ columns, n_rows }) {
  const hint = h("span");
  const groups = [
    ["With a few different values", names(columns.filter(hasFew))],
    ["Other columns", names(columns.filter((column) => !hasFew(column)))],
    ["Without a column", [NO_TARGET]],
  ];
  const targetField = columnPicker({ name: "target", required: true, onchange: guessTask }, "Choose a column", groups,
    (control) => field("Column to predict", control, hint));
  const target = targetField.querySelector("[name]");
  const task = select({ name: "task" }, TASKS);
  const taskField = optionField("Treat it as", task);
  const chosen = () => columns.find(({ name }) => name === target.value);
  task.lastChild.hidden = task.lastChild.disabled = true; // the target's own menu offers it
  taskField.classList.add("narrow");

  function guessTask() {
    if (target.value === NO_TARGET) task.value = "anomaly";
    else task.value = chosen()?.kind === "numeric" && isVaried(chosen(), n_rows) ? "regression" : "classification";
  }

  function update() {
    if (!target.value && task.value === "anomaly") target.value = NO_TARGET;
    const column = chosen();
    taskField.hidden = !column || !(task.value === "regression" || mayBeNumber(column));
    if (column) fill(hint, describe(column));
    else fill(hint, task.value === "anomaly" ? "It learns what is ordinary, and flags other rows." : "A class, such as yes or no, or a number.");
  }
  return { elements: [targetField, taskField], update };
}

/** A LIBSVM file's target is the label that begins each line. */
function sparseFields({ columns, n_rows }) {
  const task = select({ name: "task" }, TASKS);
  const labels = columns.find(({ kind }) => kind !== "numeric");
  if (!labels || labels.n_distinct < 2) task.value = "anomaly";
  else if (labels.examples.some((text) => Number(text) % 1) && isVaried(labels, n_rows)) task.value = "regression";
  return { elements: [optionField("What to predict", task)], update() {} };
}

function mayBeNumber({ kind, n_distinct, examples }) {
  return n_distinct > 2 && (kind === "numeric" || examples.every((text) => Number.isFinite(Number(text))));
}

function isVaried({ n_distinct, n_missing }, n_rows) {
  const present = n_rows - n_missing;
  return n_distinct > Math.min(FEW_VALUES, Math.max(FEW_IF_RARE, present / 2)) || (n_distinct === present && present > 3);
}

function describe({ examples, n_distinct }) {
  const more = examples.length > 0 && examples.length < n_distinct;
  return [plural(n_distinct, "value"), examples.map((example, index) => [index ? ", " : ": ", verbatim(example)]), more && ", …"];
}
