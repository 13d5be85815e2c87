// The labels of the controls that set the API's options, so that a message can name the control.

/** A box to tick, by the option and the value that it sends. */
export const BOXES = {
  "tune=true": "Search for the best settings",
  "probability=true": "Give probabilities",
  "class_weight=balanced": "Balance the classes",
  "early_stopping=true": "Stop early",
  "date_parts=true": "Use weekday, month and hour",
};

/** Any other control: its label, and then the labels of the choices that messages advise. */
export const FIELDS = {
  task: ["Treat it as", { classification: "A class", regression: "A number" }],
  kernel: ["Kernel", { rbf: "Curved (RBF)", linear: "Linear" }],
  gamma: ["Gamma"],
  nu: ["Share to flag"],
  epsilon: ["Epsilon"],
  coverage: ["Intervals"],
  degree: ["Degree"],
  landmarks: ["Landmarks"],
  rounds: ["Rounds"],
  depth: ["Depth of a tree"],
  scale: ["Scaling", { standard: "Standard" }],
  tol: ["Tolerance"],
  ngrams: ["Longest run"],
  folds: ["Folds"],
  group_column: ["Group column"],
  time_column: ["Time column"],
  metric: ["Judge by", { auc: "AUC" }],
  positive_class: ["Class to find"],
  time_limit: ["Time limit in seconds"],
  header: ["Header", { true: "first row is names", false: "first row is data" }],
  skip_rows: ["Rows to skip after it"],
  delimiter: ["Delimiter", { tab: "Tab", none: "None: whole lines" }],
  decimal: ["Decimal mark"],
  date_order: ["Date order"],
  keep_case: ["Letter case", { true: "Aa and aa differ", false: "Aa and aa are one" }],
  format: ["Format"],
  sheet: ["Sheet"],
  encoding: ["Encoding"],
  range_file: ["Range file"],
  n_features: ["Features in a row"],
};

/** The choices under "Read as", by the option that lists such columns. */
export const READ_AS = { numeric: "Number", categorical: "Category", text: "Text", ignore: "Leave out" };
