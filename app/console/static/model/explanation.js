// One row's prediction, each column's contribution, and the nearest counterfactual.

import { h, verbatim } from "../ui/element.js";
import { accuracy, amount, percent, plural, thresholdRule } from "../ui/format.js";
import { notices } from "../ui/notices.js";

const MAX_REASONS = 7;
const MAX_CHANGES = 6;
const MAX_CLASSES = 4;
const MAX_CHARACTERS = 60;

const BY_TASK = { classification, regression, anomaly };

/** `probabilities` is null if the model has none. `apply(cells)` tries the flipped row. */
export function explanation({ model, explained, probabilities, warnings, apply }) {
  const { answer, badge, note, sides, threshold } = BY_TASK[model.task](explained, model);
  return [
    h("div", { class: "stack tight" },
      h("p", { class: "soft small" }, "Predicted ", model.target != null && verbatim(model.target)),
      h("div", { class: "row" }, h("h2", { class: "prediction" }, answer), badge),
      note && h("p", { class: "soft small" }, note)),
    notices(warnings),
    probabilities && probabilityBars(model.classes, probabilities),
    reasons(explained, sides, threshold),
    explained.rival != null && counterfactual(explained.flip, apply),
  ];
}

function classification({ prediction, rival, inside_margin: isClose, class_scores: scores }, { classes, decision }) {
  const sides = [["for ", verbatim(prediction)], ["for ", scores?.length > 2 ? "the rest" : verbatim(rival)]];
  // The margin lies about f = 0, so it does not say how close a row is to a threshold that was moved.
  if (decision?.rule) {
    const cut = decision.decision_value;
    return {
      answer: verbatim(prediction),
      note: ["The model predicts ", verbatim(classes[1]), ` above a score of ${amount(cut)}, its ${thresholdRule(decision)}.`],
      sides,
      threshold: prediction === classes[1] ? -cut : cut,
    };
  }
  return {
    answer: verbatim(prediction),
    badge: h("span", { class: isClose ? "badge caution" : "badge good" }, isClose ? "close call" : "clear of the margin"),
    note: [isClose ? "The row is inside the margin, where the model is undecided between this and " : "Its closest rival is ", verbatim(rival), "."],
    sides,
  };
}

function regression({ prediction, lower, upper }, { parameters }) {
  return {
    answer: amount(prediction),
    note: lower != null && `From ${amount(lower)} to ${amount(upper)}, by an interval that is meant to hold ${percent(parameters.coverage)} of true values.`,
    sides: ["raises it", "lowers it"],
  };
}

function anomaly({ prediction, rival, decision_value: score }) {
  return { answer: prediction, note: `Its score is ${amount(score)}. A row is flagged below 0.`, sides: [`for ${prediction}`, `for ${rival}`] };
}

function probabilityBars(classes, probabilities) {
  const likeliest = probabilities.map((share, index) => [classes[index], share]).sort((a, b) => b[1] - a[1]);
  return h("section", { class: "stack tight chances" },
    h("h3", "Probabilities"),
    h("ul", { class: "bars" }, likeliest.slice(0, MAX_CLASSES).map(([label, share]) =>
      bar(verbatim(label), { from: 0, size: share }, accuracy(share)))));
}

function reasons({ baseline, contributions, prediction, rival, positive_class: positive }, sides, threshold) {
  const toward = rival == null || prediction === positive ? 1 : -1;
  const parts = contributions
    .flatMap(({ column, value, contribution, words }) => (words?.length
      ? words.map((each) => [["“", verbatim(each.word), "”"], each.contribution])
      : [[[columnName(column), h("span", { class: "soft" }, " = ", cell(value))], contribution]]))
    .map(([name, contribution]) => ({ name, push: toward * contribution }))
    .filter(({ push }) => push)
    .sort((a, b) => Math.abs(b.push) - Math.abs(a.push))
    .slice(0, MAX_REASONS);
  const moved = parts.length > 0;
  if (threshold) parts.push({ name: h("em", { class: "soft" }, "Threshold"), push: threshold });
  parts.push({ name: h("em", { class: "soft" }, "Starting score"), push: toward * baseline });
  const pushes = parts.map(({ push }) => push);
  const least = Math.min(0, ...pushes);
  const span = Math.max(0, ...pushes) - least;
  return h("section", { class: "stack tight" },
    h("h3", "What counted most"),
    !moved ? h("p", { class: "soft small" }, "No value of this row moves the score.") : [
      h("p", { class: "sides small soft" }, h("span", h("i"), sides[0]), h("span", h("i", { class: "against" }), sides[1])),
      h("ul", { class: "bars" }, parts.map(({ name, push }) =>
        bar(name, { from: (Math.min(push, 0) - least) / span, size: Math.abs(push) / span, against: push < 0 }, signed(push)))),
    ]);
}

function counterfactual(found, apply) {
  if (!found) return h("p", { class: "soft small" }, "No change that flips the prediction was found, though one may exist.");
  const { prediction, changes } = found;
  return h("section", { class: "stack tight flip" },
    h("h3", "The nearest change that makes it ", verbatim(prediction)),
    h("ul", { class: "changes" }, changes.slice(0, MAX_CHANGES).map((change) => h("li", h("span", columnName(change.column)), h("span", step(change))))),
    changes.length > MAX_CHANGES && h("p", { class: "hint" }, `And ${plural(changes.length - MAX_CHANGES, "smaller change")}.`),
    h("div", h("button", { class: "small", onclick: () => apply(changes.map(({ column, after }) => [column, after])) }, "Try this change")));
}

function step({ before, after, by, words_removed: removed, words_added: added }) {
  if (Array.isArray(after)) return `moved by a distance of ${amount(by)}`;
  const edits = [["without", removed], ["with", added]].filter(([, words]) => words?.length);
  if (!edits.length) return [h("span", { class: "soft" }, cell(before), " → "), cell(after)];
  return edits.map(([how, words], index) => [h("span", { class: "soft" }, index ? `; ${how} ` : `${how} `), verbatim(words.join(", "))]);
}

function bar(name, { from, size, against }, reading) {
  return h("li",
    h("span", { class: "name" }, name),
    h("span", { class: "track" }, h("i", { class: against ? "against" : null, style: { "--from": from, "--size": size } })),
    h("span", { class: "n" }, reading));
}

function columnName(name) {
  return [/^\d+$/.test(name) && "Feature ", verbatim(name)];
}

function cell(value) {
  if (typeof value === "string" && value.length > MAX_CHARACTERS) return verbatim(`${value.slice(0, MAX_CHARACTERS)}…`);
  return verbatim(typeof value === "number" ? Number(value.toPrecision(7)) : value ?? "(empty)");
}

function signed(push) {
  const size = Math.abs(push);
  return `${push < 0 ? "−" : "+"}${size >= 0.01 && size < 100 ? size.toFixed(2) : amount(size)}`;
}
