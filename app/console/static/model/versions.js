// The versions of a model's name.

import { get, path, remove } from "../shell/api.js";
import { go, href } from "../shell/router.js";
import { ask } from "../ui/dialog.js";
import { fill, h } from "../ui/element.js";
import { ago, count, testedScore } from "../ui/format.js";
import { table } from "../ui/table.js";
import { aliasBadges, aliasCard } from "./aliases.js";

const MAX_VERSIONS = 1000;

/** `showAliases(aliases)` updates the page's heading. */
export async function versions(model, signal, { showAliases }) {
  if (!model.name) {
    return h("section", { class: "card stack" },
      h("h2", "Versions"),
      h("p", { class: "soft" }, "This model has no name, so it has no versions or aliases. Each training under a name is its next version."),
      h("div", h("button", { onclick: () => deleteModel(model, () => go(href(), { replace: true })) }, "Delete this model")));
  }
  const list = h("section", { class: "card stack versions", tabindex: -1 });
  const card = aliasCard(model, reload);

  // In place, since drawing the page afresh would reset the alias form.
  async function reload() {
    const [{ items, total }, { items: aliases }] = await Promise.all([
      get("/models", { query: { name: model.name, limit: MAX_VERSIONS, brief: true }, signal }),
      get(path`/models/${model.id}/aliases`, { query: { limit: MAX_VERSIONS }, signal }),
    ]);
    fill(list,
      h("h2", "Versions"),
      versionTable(model, items, (each) => deleteVersion(each, items)),
      total > items.length && h("p", { class: "hint" }, `These are the newest of ${count(total)}.`));
    card.update(items, aliases);
    showAliases(aliases.filter((each) => each.model_id === model.id).map(({ alias }) => alias));
  }

  async function deleteVersion(version, all) {
    if (version.id !== model.id) {
      if (await deleteModel(version, reload)) list.focus(); // the button is gone
      return;
    }
    const left = all.find(({ id }) => id !== model.id);
    await deleteModel(model, () => go(left ? href("models", left.id, "versions") : href(), { replace: true }));
  }

  await reload();
  return h("div", { class: "split" }, list, card.element);
}

function versionTable(model, items, ondelete) {
  return table("Versions", [
    {
      title: "Version",
      cell: ({ id, version, aliases }) => h("div", { class: "row" },
        id === model.id ? h("strong", `Version ${version}`) : h("a", { href: href("models", id) }, `Version ${version}`),
        aliasBadges(aliases)),
    },
    { title: "Score on unseen rows", class: "n score", cell: (each) => testedScore(each) ?? "–" },
    { title: "Made", class: "wide", cell: (each) => ago(each.created_at) },
    {
      title: h("span", { class: "unseen" }, "Actions"),
      class: "n",
      cell: (each) => h("button", { class: "quiet", "aria-label": `Delete version ${each.version}`, onclick: () => ondelete(each) }, "Delete"),
    },
  ], items);
}

function deleteModel({ id, name, version }, then) {
  return ask({
    title: name ? `Delete version ${version} of ${name}?` : "Delete this model?",
    content: h("p", "This cannot be undone. To keep a copy, export it first."),
    action: "Delete",
    danger: true,
    submit: () => remove(path`/models/${id}`).then(then),
  });
}
