// Rewords the API's messages, which advise a program, so that they name the console's controls.

import { BOXES, FIELDS, READ_AS } from "./controls.js";

const OPERATOR = "whoever runs the service";
const gone = (list) => (text) => text.replace(/GET \/.*$/, `It may have been deleted. ${list} on the home page lists those there are.`);

// Messages that advise a route or a header, by code.
const BY_CODE = {
  missing_key: () => `This service needs a key. Try again, and enter one from ${OPERATOR}.`,
  invalid_key: () => `This is not one of the service's keys. Ask ${OPERATOR} for one.`,
  predict_only_key: () => `This key may only predict, and the console needs a full one. Ask ${OPERATOR}.`,
  model_not_found: gone("Models"),
  dataset_not_found: gone("Datasets"),
  job_not_found: gone("Jobs"),
  alias_not_found: (text) => text.replace(/GET \/.*$/, "The model's Versions tab lists its aliases."),
  model_has_alias: (text) => text.replace(/Move that alias .*$/, "First move or remove that alias, in the model's Versions tab."),
  unnamed_model: (text) => text.replace("with `name`", "again, and give it a name"),
  incompatible_version: (text) => text
    .replace(/ The alias has not moved\. .*$/, "")
    .replace(/To move it back, PUT \/models\/.*@(\d+)\/.*$/, "To move it back, set the alias to version $1 in the Versions tab."),
  no_labelled_rows: (text) => text.replace(/Predict with ids.*$/, "The program that asks for predictions has to report the true answers."),
};

const label = (option) => FIELDS[option]?.[0] ?? Object.entries(BOXES).find(([setting]) => setting.startsWith(`${option}=`))?.[1];
const choice = (option, value) => (/^[\d.]+$/.test(value) ? value : `“${FIELDS[option][1]?.[value] ?? value}”`);
const cased = (words, like) => (/^[A-Z]/.test(like) ? words[0].toUpperCase() + words.slice(1) : words);

// As in "under ignore" and "in `categorical`, `numeric` or `text`".
const KIND = `\`?(?:${Object.keys(READ_AS).join("|")})\\b\`?`;
const KINDS = `(?:under|in) (${KIND}(?:(?:,| or) ${KIND})*)`;
const readAs = (kinds) => kinds.replace(/`?(\w+)`?/g, (word, kind) => (READ_AS[kind] ? `“${READ_AS[kind]}”` : word));

// Advice that any message may give. A rewrite gives undefined to leave its match as it is.
const PHRASES = [
  [/(?<!service to )\b[Rr]aise (SVMD_\w+)/, (all, setting) => cased(`ask ${OPERATOR} to raise ${setting}`, all)],
  [new RegExp(`\\b(?:[Ll]ist|[Nn]ame) (it|them|one|a feature|the (?:time )?column) ${KINDS}`), (all, what, kinds) =>
    cased(`set “Read as” to ${readAs(kinds)} for ${what}`, all)],
  [new RegExp(`(?<=columns? )${KINDS}`), (_, kinds) => `set to ${readAs(kinds)} under “Read as”`],
  [/\bsend delimiter(?= )/, () => "set “Delimiter”"],
  [/\b([Uu]se|[Ss]end) task=anomaly\b/, (all, verb) => cased("choose “None: find unusual rows” under “Column to predict”", verb)],
  [/\b([Uu]se) (?=task=)/, (all, verb) => cased("set ", verb)],
  [/Send task=\w+ to \/train, with folds/, () => "Press “Train”, with “Folds”"],
  [/name it in positive_class and set min_recall or miss_cost/, () => "choose a threshold for it in the Threshold tab"],
  [/\bgamma=scale\b/, () => "“Gamma” left blank"],
  [/\b([Ss]end) (\w+_column)=(.+?)(?=, so that|\.(?: |$))/, (all, verb, option, column) =>
    FIELDS[option] && cased(`set “${label(option)}” to “${column}”`, verb)],
  [/\b(?:([Ss]end|[Ss]et) )?([a-z_]+)=(\w+(?:\.\d+)?)(?: or \2=(\w+))?/, setting],
  [/\b(?:([Ss]end) )?(?:`([a-z_]+)`|([a-z]+_[a-z_]+)\b)|`([a-z_]+)`/, (all, verb, ...names) => {
    const named = label(names.find(Boolean));
    return named && `${verb ? cased("set ", verb) : ""}“${named}”`;
  }],
];
// A user's text, which the API quotes as Python does, or a label that has been put in.
const QUOTED = /(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)|“[^”]*”/;

/** The text of a Problem or a warning. For any other text of the API, such as a finding's advice, pass `{ message }`. */
export function worded({ code, field, message, detail = message }) {
  let text = BY_CODE[code]?.(detail) ?? detail;
  if (label(field)) text = text.replace(new RegExp(`^${field}(?= is | does not apply)`), `“${label(field)}”`);
  return PHRASES.reduce(rewrite, text);
}

function rewrite(text, [pattern, replacement]) {
  return text.replace(new RegExp(`${QUOTED.source}|${pattern.source}`, "g"), (all, ...rest) =>
    (/^['"“]/.test(all) ? all : replacement(all, ...rest.slice(0, -2)) ?? all));
}

/** "send header=true" is an instruction, and "with folds=5" a description. */
function setting(_, verb, option, value, other) {
  const box = BOXES[`${option}=${value}`];
  if (box) return verb ? `${cased("tick", verb)} “${box}”` : `“${box}”`;
  if (!FIELDS[option]) return undefined;
  const choices = [value, other].filter(Boolean).map((each) => choice(option, each)).join(" or ");
  return verb ? `${cased("set", verb)} “${label(option)}” to ${choices}` : `“${label(option)}” set to ${choices}`;
}
