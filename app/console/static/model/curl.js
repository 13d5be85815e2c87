// A command that predicts one row, for a POSIX shell.

import { address } from "../shell/api.js";
import { currentKey } from "../shell/key.js";
import { announce, h } from "../ui/element.js";

const MAX_LISTED = 12;
// Characters that a terminal may interpret or hide.
const INVISIBLE = /[\p{C}\p{Zl}\p{Zp}]/gu;

export function curlCard(model, sparse) {
  const code = h("code");
  const copy = h("button", { class: "small", onclick }, "Copy");

  async function onclick() {
    getSelection().selectAllChildren(code);
    // Unlike navigator.clipboard, this also works on a page that is not served over HTTPS.
    announce((copy.textContent = document.execCommand("copy") ? "Copied" : "Selected"));
  }

  return {
    element: h("section", { class: "card stack curl" },
      h("div", { class: "spread" }, h("h2", "The same row, by curl"), copy),
      currentKey() && h("p", { class: "hint" }, "Set ", h("code", "API_KEY"), " to your key in the shell first."),
      h("pre", { tabindex: 0, role: "region", "aria-label": "curl command" }, code)),
    show(cells) {
      code.textContent = command(model.name ? `${model.name}@${model.version}` : model.id, cells, sparse);
      copy.textContent = "Copy";
    },
  };
}

/** The row goes in a quoted here-document, where the shell expands nothing and no limit on arguments applies. */
function command(reference, cells, sparse) {
  const [route, options, body] = sparse ? asLibsvm(reference, cells) : asJson(reference, cells);
  const lines = [
    `curl -g '${address(route).replaceAll("'", "%27")}'`,
    currentKey() && '-H "Authorization: Bearer $API_KEY"',
    options,
  ];
  return `${lines.filter(Boolean).join(" \\\n  ")} <<'END'\n${body}\nEND\n`;
}

function asJson(reference, cells) {
  const quoted = (value) => JSON.stringify(value).replace(INVISIBLE, (sign) =>
    sign.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join(""));
  const pairs = cells.map(([name, value]) => `${quoted(name)}: ${quoted(value)}`);
  const across = pairs.length > MAX_LISTED ? 2 : 1;
  const lines = Array.from({ length: Math.ceil(pairs.length / across) }, (_, line) => pairs.slice(line * across, (line + 1) * across).join(", "));
  const body = `{"model_id": "${reference}", "records": [{\n  ${lines.join(",\n  ")}\n}]}`;
  return ["/predict", "-H 'Content-Type: application/json' --data-binary @-", body];
}

/** Only the features that are not 0, after a label that is ignored. */
function asLibsvm(reference, cells) {
  const set = cells.filter(([, value]) => value);
  const body = ["0", ...(set.length ? set : cells.slice(0, 1)).map((cell) => cell.join(":"))].join(" ");
  return ["/predict/file", `-F model_id=${reference} -F format=libsvm -F file=@-`, body];
}
