// The columns of the training table that were left out, or whose kind was corrected.

import { fill, h, verbatim } from "../ui/element.js";
import { pager } from "../ui/pager.js";
import { table } from "../ui/table.js";

const PAGE_SIZE = 10;
// The reason that the API gives for a kind that was not inferred. A model of 0.1.0 has no request to consult.
const CORRECTED = /^The request lists it under (numeric|categorical|text)\b/;
const KINDS = { numeric: "numbers", categorical: "categories", text: "text", vector: "vectors" };
const SET_ASIDE = { weight: "It weighs the rows.", group: "It says which rows form a group.", fold: "It gives each row its fold." };

export function changedColumns({ columns }) {
  const changed = (columns ?? []).filter(change);
  if (!changed.length) return null;
  const body = h("div");
  const pages = pager(PAGE_SIZE, draw);

  function draw(offset) {
    fill(body, table("Columns left out or corrected", [
      { title: "Column", cell: ({ name }) => h("strong", verbatim(name)) },
      { title: "What became of it", cell: change },
    ], changed.slice(offset, offset + PAGE_SIZE)));
    pages.update(offset, changed.length);
  }

  draw(0);
  return h("section", { class: "card stack tight changed-columns" }, h("h2", "Columns left out or corrected"), body, pages.element);
}

/** Null for the target, and for a feature that was read as inferred. */
function change({ role, kind, reason }) {
  if (role === "target") return null;
  if (role === "feature") return CORRECTED.test(reason) ? `Read as ${KINDS[kind]}, as the settings asked.` : null;
  if (role === "ignored" && reason.startsWith("The request")) return "Left out, as the settings asked.";
  return `Left out. ${SET_ASIDE[role] ?? reason}`;
}
