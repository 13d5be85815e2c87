// The versions of a model's name, and the aliases that point at them.

import { get, path, put, remove } from "../shell/api.js";
import { Problem } from "../shell/problem.js";
import { go, href } from "../shell/router.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/element.js";
import { field, select } from "../ui/fields.js";
import { form } from "../ui/form.js";
import { ago, count, testedScore } from "../ui/format.js";
import { table } from "../ui/table.js";

const MAX_VERSIONS = 1000;
const ALIAS = /^[A-Za-z][\w.-]{0,63}$/;

export async function versions(model, signal) {
  if (!model.name) {
    return h("section", { class: "card stack" },
      h("h2", "Versions"),
      h("p", { class: "soft" }, "This model has no name, so it has no versions or aliases. Each training under a name is its next version."),
      h("div", h("button", { onclick: () => deleteModel(model, href()) }, "Delete this model")));
  }
  const [{ items, total }, aliases] = await Promise.all([
    get("/models", { query: { name: model.name, limit: MAX_VERSIONS, brief: true }, signal }),
    get(path`/models/${model.id}/aliases`, { query: { limit: MAX_VERSIONS }, signal }),
  ]);
  const here = href("models", model.id, "versions");

  function afterDeleting({ id }) {
    const left = id === model.id ? items.find((other) => other.id !== id) : model;
    return left ? href("models", left.id, "versions") : href();
  }

  return h("div", { class: "split" },
    h("section", { class: "card stack" },
      h("h2", "Versions"),
      table("Versions", [
        { title: "Version", cell: ({ id, version }) => (id === model.id ? h("strong", `Version ${version}`) : h("a", { href: href("models", id) }, `Version ${version}`)) },
        { title: "Aliases", cell: (each) => h("div", { class: "row" }, each.aliases.map((alias) => h("span", { class: "badge accent" }, alias))) },
        { title: "Score on unseen rows", class: "n wide", cell: (each) => testedScore(each) ?? "–" },
        { title: "Made", class: "wide", cell: (each) => ago(each.created_at) },
        {
          title: h("span", { class: "unseen" }, "Actions"),
          class: "n",
          cell: (each) => h("button", { class: "quiet", "aria-label": `Delete version ${each.version}`, onclick: () => deleteModel(each, afterDeleting(each)) }, "Delete"),
        },
      ], items),
      total > items.length && h("p", { class: "hint" }, `These are the newest of ${count(total)}.`)),
    aliasCard(model, items, aliases.items, () => go(here, { replace: true })));
}

function aliasCard(model, models, aliases, redraw) {
  async function point({ alias = "", version }) {
    if (!ALIAS.test(alias.trim())) {
      throw new Problem({ field: "alias", detail: "Start with a letter, and use up to 64 letters, digits, dots, hyphens and underscores." });
    }
    const route = path`/models/${version}/aliases/${alias.trim()}`;
    try {
      await put(route, { query: { strict: true } });
    } catch (problem) {
      if (problem.code !== "incompatible_version") throw problem;
      const [reason] = problem.message.split(" The alias has not moved.");
      const title = `Move ${alias.trim()} all the same?`;
      if (!(await ask({ title, content: h("p", reason), action: "Move", danger: true, submit: () => put(route) }))) return;
    }
    redraw();
  }

  async function drop({ name, alias, model_id: id }) {
    const done = await ask({
      title: `Remove ${alias}?`,
      content: h("p", "Programs that ask for ", h("code", `${name}@${alias}`), " will get an error."),
      action: "Remove",
      danger: true,
      submit: () => remove(path`/models/${id}/aliases/${alias}`),
    });
    if (done) redraw();
  }

  return h("section", { class: "card stack" },
    h("div", { class: "stack tight" },
      h("h2", "Aliases"),
      h("p", { class: "hint" }, "Programs that ask for ", h("code", `${model.name}@production`), " get the version that the alias points at, whatever is trained later.")),
    aliases.length > 0 && h("ul", { class: "aliases" }, aliases.map((each) => h("li",
      h("span", h("strong", each.alias), h("span", { class: "soft small" }, ` version ${each.version}`, each.previous_version != null && `, was ${each.previous_version}`)),
      h("button", { class: "quiet", "aria-label": `Remove ${each.alias}`, onclick: () => drop(each) }, "Remove")))),
    form(point,
      field("Alias", h("input", { name: "alias", value: "production", autocomplete: "off" }), "One that exists is moved."),
      field("Points at", select({ name: "version" }, models.map(({ id, version }) => [id, `Version ${version}`]), model.id)),
      h("div", { class: "actions" }, h("button", { class: "primary" }, "Set alias"))));
}

async function deleteModel({ id, name, version }, next) {
  const done = await ask({
    title: name ? `Delete version ${version} of ${name}?` : "Delete this model?",
    content: h("p", "This cannot be undone. To keep a copy, export it first."),
    action: "Delete",
    danger: true,
    submit: () => remove(path`/models/${id}`),
  });
  if (done) go(next, { replace: true });
}
