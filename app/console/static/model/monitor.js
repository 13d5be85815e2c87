// The Monitor tab: the model in use, and a check of a new file for drift.

import { path, post } from "../shell/api.js";
import { announce, h } from "../ui/element.js";
import { driftView } from "./drift.js";
import { fileCard } from "./file-card.js";
import { liveCard } from "./live.js";

export async function monitor(model, leaving) {
  const title = "Check a file for drift";

  async function check(values, remedy, signal) {
    const drift = await post(path`/models/${model.id}/drift/file`, { form: values, signal });
    announce(drift.drifted ? "The file has drifted." : "No drift was found.");
    return driftView(drift, remedy);
  }

  return [
    await liveCard(model, leaving),
    model.n_rows == null
      ? h("section", { class: "card stack" },
        h("h2", title),
        h("p", { class: "soft" }, "This model was fitted elsewhere, so it has no training rows to compare with. A version from the Retrain tab will have them."))
      : fileCard({
        title,
        purpose: "See whether new rows still look like those that the model learnt from. The file needs no answers, and is not kept.",
        label: "Drop a file to check",
        action: "Check for drift",
        submit: check,
        leaving,
      }),
  ];
}
