// Tabs, with arrow-key navigation.

import { h, newId } from "./element.js";
import { loadInto } from "./failure.js";

/** Each item is `{ key, label, render }`. `render` may be async, and runs when its tab is first shown. */
export function tabs({ label, items, selected, onselect }) {
  const entries = items.map((item, index) => {
    const id = newId();
    const tab = h("button", { type: "button", role: "tab", id, "aria-controls": `${id}-panel`, onclick: () => choose(index) }, item.label);
    return { ...item, tab, panel: h("div", { role: "tabpanel", id: `${id}-panel`, "aria-labelledby": id, tabindex: -1 }) };
  });
  let current = Math.max(0, items.findIndex(({ key }) => key === selected));

  function show() {
    for (const [index, { tab, panel }] of entries.entries()) {
      tab.ariaSelected = String(index === current);
      tab.tabIndex = index === current ? 0 : -1;
      panel.hidden = index !== current;
    }
    const { panel, render } = entries[current];
    if (!panel.hasChildNodes()) loadInto(panel, "Loading", render);
  }

  function choose(index) {
    current = (index + entries.length) % entries.length;
    show();
    entries[current].tab.focus();
    onselect?.(entries[current].key);
  }

  function onkeydown(event) {
    const index = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: -1 }[event.key];
    if (index === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(index);
  }

  show();
  return h("div", { class: "tabs" },
    h("div", { role: "tablist", "aria-label": label, onkeydown }, entries.map(({ tab }) => tab)),
    entries.map(({ panel }) => panel));
}
