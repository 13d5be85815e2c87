// Settings that a dataset's description suggests: folds by group or by time, and landmarks.

import { fill, h, verbatim } from "../ui/element.js";
import { count } from "../ui/format.js";
import { takesLandmarks } from "./options.js";

export const LANDMARKS = 1000;

const LARGE_ROWS = 20_000; // where the service starts to forecast a fit's time
const FEWEST_GROUPS = 5; // one for each fold
const FEWEST_TIMES = 20;
const GROUP_NAME = /\b(id|uid|uuid|guid)$|^(patient|subject|customer|client|user|member|person|participant|household|session|device|batch)( ?(id|no|nr|number|name|code))?$/;

const words = (name) => name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().replace(/[\W_]+/g, " ").trim();

/** `accept(name, value)` sets an option. `update(values)` shows the offers that those values leave open. */
export function offerList({ columns, n_rows, sparse }, accept) {
  const element = h("ul", { class: "notices suggestions", "aria-label": "Suggestions" });
  const repeats = (column) => column.n_distinct >= FEWEST_GROUPS && column.n_distinct <= (n_rows - column.n_missing) / 2;
  const groups = columns.filter((column) => repeats(column) && GROUP_NAME.test(words(column.name)));
  const times = columns.filter(({ kind, n_distinct }) => kind === "date" && n_distinct >= FEWEST_TIMES);
  let shown;

  function offers(values) {
    if (!sparse && values.target === undefined) return []; // choosing the target comes first
    const isShuffled = values.folds && !values.group_column && !values.time_column && !values["kept fold_column"];
    const [group, time] = [groups, times].map((found) => isShuffled && found.find(({ name }) => name !== values.target)?.name);
    return [
      group && ["group_column", group, "Test on new groups",
        ["Several rows share each ", verbatim(group), ". If you will predict for new ones, the test should keep their rows together."]],
      time && ["time_column", time, "Test on later rows",
        [verbatim(time), " holds dates. If you will predict later rows, the test should learn from earlier ones only."]],
      n_rows >= LARGE_ROWS && takesLandmarks(values) && !values.landmarks && ["landmarks", LANDMARKS, `Use ${count(LANDMARKS)} landmarks`,
        `An exact fit of ${count(n_rows)} rows may be slow. With landmarks it learns from them all far faster, and may be less accurate.`],
    ].filter(Boolean);
  }

  function update(values) {
    const open = offers(values);
    element.hidden = !open.length;
    // Redrawing when a field loses the focus would swallow the click that took it.
    if (shown === (shown = JSON.stringify(open.map(([name, value]) => [name, value])))) return;
    fill(element, open.map(([name, value, label, reason]) =>
      h("li", h("span", reason), h("button", { type: "button", class: "small", onclick: () => accept(name, value) }, label))));
  }
  return { element, update };
}
