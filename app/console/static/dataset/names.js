// A dataset's title, and the rule for the name of a model or an alias.

import { Problem } from "../shell/problem.js";

const MAX_NAME_LENGTH = 64;
export const NAME = /^[A-Za-z][\w.-]{0,63}$/;
export const NAME_RULE = `Start with a letter, and use at most ${MAX_NAME_LENGTH} Latin letters, digits, hyphens, dots or underscores, with no spaces`;

export function datasetTitle({ id, name }) {
  return name ?? `Dataset ${id.slice(-8)}`;
}

/**
 * "2024 Données clients.csv.gz" gives "donnees-clients", since a model's name is ASCII and starts with a letter.
 * Where that loses words, a hash stands for them: models of one name are versions of one another.
 */
export function suggestName(title) {
  const stem = title.replace(/\.\w+(\.gz)?$/, "");
  const plain = stem.normalize("NFKD").replace(/\p{M}/gu, "");
  const words = plain.toLowerCase().replace(/^[^a-z]+/, "").match(/\w+/g);
  const isWhole = words && !/[\p{L}\p{So}]/u.test(plain.replace(/[ -~]/g, ""));
  const ending = isWhole ? "" : `-${hash(stem.normalize())}`;
  return (words ?? ["model"]).join("-").slice(0, MAX_NAME_LENGTH - ending.length) + ending;
}

/** Throws a Problem for the field `name` if the API would refuse it. A model needs no name. */
export function checkName(name) {
  if (name === undefined || NAME.test(name)) return;
  throw new Problem({ field: "name", detail: `${NAME_RULE}: ${suggestName(name)} would do.` });
}

/** FNV-1a, in base 36. */
function hash(text) {
  const bytes = new TextEncoder().encode(text);
  return bytes.reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193) >>> 0, 0x811c9dc5).toString(36);
}
