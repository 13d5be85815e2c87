// Makes elements. A string is always a text node, so users' text can never become markup.

let lastId = 0;

/**
 * `h("a", { href, class: "button" }, "text", node, [more])`; the attributes are optional.
 * `onclick` and the like are listeners, and `style` is an object such as `{ "--share": 0.4 }`.
 * An attribute or child that is null, undefined or false is left out, but `aria-*` keeps true and false.
 */
export function h(tag, ...rest) {
  return build(document.createElement(tag), rest);
}

export function svg(tag, ...rest) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), rest);
}

/** Replaces the element's children. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** A user's name, label or cell, isolated so that its direction cannot reorder the words around it. */
export function verbatim(value) {
  return h("bdi", String(value));
}

export function newId() {
  return `element-${++lastId}`;
}

/** Tells a screen reader of something that happened away from the focus. */
export function announce(message) {
  document.getElementById("announcer").textContent = message;
}

function build(element, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (name.startsWith("aria-") || typeof value !== "boolean") element.setAttribute(name, value);
    else element.toggleAttribute(name, value);
  }
  return fill(element, rest);
}
