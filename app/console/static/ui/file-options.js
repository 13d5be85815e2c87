// The options that say how a file is read. Each is inferred while it is blank.

import { h } from "./element.js";
import { field, select } from "./fields.js";

export function fileOptions() {
  const choice = (name, choices) => select({ name }, [["", "Detect"], ...choices]);
  return h("div", { class: "grid" },
    field("Header", choice("header", [["true", "First row is names"], ["false", "First row is data"]])),
    field("Delimiter", choice("delimiter", [["comma", "Comma"], ["semicolon", "Semicolon"], ["tab", "Tab"], ["pipe", "Pipe"], ["space", "Spaces"]])),
    field("Decimal mark", choice("decimal", [[".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]])),
    field("Date order", choice("date_order", [["dmy", "Day, month, year"], ["mdy", "Month, day, year"], ["ymd", "Year, month, day"]])),
    field("Format", choice("format", [["csv", "CSV"], ["xlsx", "Excel"], ["parquet", "Parquet"], ["jsonl", "JSON"], ["arff", "ARFF"], ["libsvm", "LIBSVM"]])),
    field("Sheet", h("input", { name: "sheet", placeholder: "Detect" })),
    field("Encoding", h("input", { name: "encoding", placeholder: "Detect" })));
}
