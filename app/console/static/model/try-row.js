// Try a row: its fields, the model's answer, and the same call by curl.

import { get, path, post } from "../shell/api.js";
import { Problem } from "../shell/problem.js";
import { announce, fill, h } from "../ui/element.js";
import { form } from "../ui/form.js";
import { curlCard } from "./curl.js";
import { explanation } from "./explanation.js";
import { rowFields } from "./row.js";

const MAX_PAGE_SIZE = 100_000;

export async function tryRow(model, signal) {
  const inputs = await allInputs(model, signal);
  const row = rowFields(inputs);
  const curl = curlCard(model, inputs.sparse);
  const answer = h("section", { class: "card stack answer", "aria-label": "Prediction", tabindex: -1 }, h("p", { class: "soft working" }, "Predicting"));
  const predict = h("button", { class: "primary" }, "Predict");
  const typical = inputs.items.map(({ name, typical }) => [name, typical]);
  let edits = 0;
  let answered = false;

  async function submit() {
    try {
      // An edit made while a request is out would otherwise get the older row's answer.
      for (let sent = -1; sent !== edits;) {
        sent = edits;
        await answerRow(row.cells());
      }
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      fill(answer, h("p", { class: "soft" }, "There is no prediction for this row."));
      throw new Problem({ ...error, detail: error.detail.replace(" at row 0", ""), field: row.showFieldOf(error) ?? error.field });
    }
    answer.classList.remove("stale");
    if (answered) answer.scrollIntoView({ block: "nearest" });
    answered = true;
  }

  async function answerRow(cells) {
    const records = [Object.fromEntries(cells)];
    const [{ explanations: [explained], warnings }, predicted] = await Promise.all([
      post(path`/models/${model.id}/explain`, { json: { records }, signal }),
      model.parameters.probability && post("/predict", { json: { model_id: model.id, records }, signal }),
    ]);
    const otherWarnings = predicted ? predicted.warnings.filter(({ code }) => !warnings.some((other) => other.code === code)) : [];
    fill(answer, explanation({
      model,
      explained,
      probabilities: predicted ? predicted.probabilities[0] : null,
      warnings: [...warnings, ...otherWarnings],
      apply(changes) {
        answer.focus({ preventScroll: true }); // the button is about to be removed
        tryCells(changes);
      },
    }));
    announce(explained.summary);
  }

  function edited() {
    edits++;
    answer.classList.add("stale");
    curl.show(row.cells());
  }

  function tryCells(cells) {
    row.set(cells);
    edited();
    fields.requestSubmit(predict);
  }

  const fields = form(submit,
    h("p", { class: "soft" }, inputs.sparse ? "These values are those of one row that the model keeps." : "These values are typical of the training rows. Change any, or leave it empty."),
    row.element,
    h("div", { class: "actions" }, predict, h("button", { type: "button", class: "quiet", onclick: () => tryCells(typical) }, "Reset")));
  fields.addEventListener("input", ({ target }) => target.name && edited()); // the search box has no name
  curl.show(row.cells());
  setTimeout(() => fields.requestSubmit(predict)); // a form submits only once it is in the page
  return h("div", { class: "trial" }, h("div", { class: "card" }, fields), answer, curl.element);
}

async function allInputs(model, signal) {
  const pages = await Promise.all(Array.from({ length: Math.ceil(model.features.length / MAX_PAGE_SIZE) }, (_, page) =>
    get(path`/models/${model.id}/inputs`, { query: { limit: MAX_PAGE_SIZE, offset: page * MAX_PAGE_SIZE }, signal })));
  return { sparse: pages[0].sparse, items: pages.flatMap(({ items }) => items) };
}
