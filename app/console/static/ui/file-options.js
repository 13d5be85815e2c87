// The options that say how a file is read. Each is inferred while it is blank.

import { FIELDS } from "../shell/controls.js";
import { h } from "./element.js";
import { optionField, select } from "./fields.js";
import { advisedControls } from "./form.js";

export function fileOptions() {
  const choice = (name, choices) => select({ name }, [["", "Detect"], ...choices]);
  return h("div", { class: "grid" },
    optionField("Header", choice("header", [["true", "true: first row is names"], ["false", "false: first row is data"]])),
    optionField("Rows to skip after it", h("input", { name: "skip_rows", type: "number", min: 0, step: 1, placeholder: "Detect" })),
    optionField("Delimiter", choice("delimiter", [["comma", "Comma"], ["semicolon", "Semicolon"], ["tab", "Tab"], ["pipe", "Pipe"], ["space", "Spaces"], ["none", "None: whole lines"]])),
    optionField("Decimal mark", choice("decimal", [[".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]])),
    optionField("Date order", choice("date_order", [["dmy", "dmy: day, month, year"], ["mdy", "mdy: month, day, year"], ["ymd", "ymd: year, month, day"]])),
    optionField("Letter case", choice("keep_case", [["true", "true: Aa and aa differ"], ["false", "false: Aa and aa are one"]])),
    optionField("Format", choice("format", [["csv", "CSV"], ["xlsx", "Excel"], ["parquet", "Parquet"], ["jsonl", "JSON"], ["arff", "ARFF"], ["libsvm", "LIBSVM"]])),
    optionField("Sheet", h("input", { name: "sheet", placeholder: "Detect" })),
    optionField("Encoding", h("input", { name: "encoding", placeholder: "Detect" })));
}

/** A remedy for `notices`: a button for each file option that the message names, which calls `open(name)`. */
export function fileOptionButtons(open) {
  return (message) => advisedControls(fileOptions(), message).map(({ name }) =>
    h("button", { type: "button", class: "small", onclick: () => open(name) }, `Set ${FIELDS[name][0].toLowerCase()}`));
}
