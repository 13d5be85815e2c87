// The aliases of a model's name, and the form that sets one.

import { NAME, NAME_RULE } from "../dataset/names.js";
import { path, put, remove } from "../shell/api.js";
import { Problem } from "../shell/problem.js";
import { ask } from "../ui/dialog.js";
import { announce, fill, h } from "../ui/element.js";
import { field } from "../ui/fields.js";
import { form } from "../ui/form.js";

export function aliasBadges(aliases) {
  return aliases.map((alias) => h("span", { class: "badge accent alias" }, alias));
}

/** `reload()` fetches the versions and aliases after a change, and passes them to `update`. */
export function aliasCard(model, reload) {
  const list = h("div", { class: "alias-list" });
  const outcome = h("p", { class: "callout good", tabindex: -1, hidden: true });
  const choice = h("select", { name: "version" });

  function report(message) {
    fill(outcome, message).hidden = false;
    outcome.scrollIntoView({ block: "nearest" });
    announce(message);
  }

  async function point({ alias: typed = "", version: id }) {
    const alias = typed.trim();
    outcome.hidden = true;
    if (!NAME.test(alias)) throw new Problem({ field: "alias", detail: `${NAME_RULE}.` });
    const version = choice.selectedOptions[0].text.toLowerCase();
    if (!(await move(alias, id))) return;
    await reload().finally(() => report(`${model.name}@${alias} now points at ${version}.`));
  }

  async function drop({ name, alias, model_id: id }) {
    const done = await ask({
      title: `Remove ${alias}?`,
      content: h("p", "Programs that ask for ", h("code", `${name}@${alias}`), " will get an error."),
      action: "Remove",
      danger: true,
      submit: () => remove(path`/models/${id}/aliases/${alias}`).then(reload),
    });
    if (!done) return;
    report(`${name}@${alias} was removed.`);
    outcome.focus(); // the button is gone
  }

  function update(models, aliases) {
    const chosen = models.some(({ id }) => id === choice.value) ? choice.value : model.id;
    fill(choice, models.map(({ id, version }) => h("option", { value: id, selected: id === chosen }, `Version ${version}`)));
    fill(list, aliases.length > 0 && h("ul", { class: "aliases" }, aliases.map((each) => h("li",
      h("span", h("strong", each.alias), h("span", { class: "soft small" }, ` version ${each.version}`, each.previous_version != null && `, was ${each.previous_version}`)),
      h("button", { class: "quiet", "aria-label": `Remove ${each.alias}`, onclick: () => drop(each) }, "Remove")))));
  }

  const element = h("section", { class: "card stack" },
    h("div", { class: "stack tight" },
      h("h2", "Aliases"),
      h("p", { class: "hint" }, "Programs that ask for ", h("code", `${model.name}@production`), " get the version that the alias points at, whatever is trained later.")),
    list,
    form(point,
      field("Alias", h("input", { name: "alias", value: "production", autocomplete: "off" }), "One that exists is moved."),
      field("Points at", choice),
      h("div", { class: "actions" }, h("button", { class: "primary" }, "Set alias"))),
    outcome);
  return { element, update };
}

/** Asks first if the move may break the alias's callers. Resolves to whether the alias was set. */
async function move(alias, id) {
  const route = path`/models/${id}/aliases/${alias}`;
  try {
    await put(route, { query: { strict: true } });
    return true;
  } catch (problem) {
    if (problem.code !== "incompatible_version") throw problem;
    return ask({ title: `Move ${alias} all the same?`, content: h("p", problem.detail), action: "Move", danger: true, submit: () => put(route) });
  }
}
