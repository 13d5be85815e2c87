// Two ways to start without a file.

import { storeFile } from "../dataset/store.js";
import { send } from "../shell/api.js";
import { go, href } from "../shell/router.js";
import { h } from "../ui/element.js";
import { form } from "../ui/form.js";

export function welcome() {
  return h("div", { class: "offers" },
    h("div", { class: "card" }, form(
      openExample,
      offer("No file at hand?", "Tell three kinds of wine apart by their chemistry."),
      h("div", { class: "actions" }, h("button", "Try the example")))),
    h("div", { class: "card stack" },
      offer("See how it works", "Click points onto a plane, and watch the boundary follow."),
      h("div", { class: "actions" }, h("a", { class: "button", href: href("playground") }, "Open the playground"))));
}

function offer(title, text) {
  return h("div", { class: "stack tight" }, h("h2", title), h("p", { class: "soft" }, text));
}

async function openExample(_, button) {
  const reply = await send("GET", "/examples/wine");
  const { id } = await storeFile({ file: new File([await reply.blob()], "wine.csv") });
  if (button.isConnected) go(`${href("datasets", id)}?target=cultivar`);
}
