// Uploads a dataset's file again with different file options.

import { get, path, remove } from "../shell/api.js";
import { Problem } from "../shell/problem.js";
import { go, href } from "../shell/router.js";
import { ask } from "../ui/dialog.js";
import { dropZone } from "../ui/dropzone.js";
import { h } from "../ui/element.js";
import { fileOptions } from "../ui/file-options.js";
import { reveal, setValues, showProblem } from "../ui/form.js";
import { copyDraft } from "./draft.js";
import { storeFile, uploadOf } from "./store.js";

const RECENT_JOBS = 100;

/** Starts at the option `field`, if given, with any `detail` of a Problem beside it. */
export async function readAgain(dataset, { field, detail } = {}) {
  const { file, ...earlier } = uploadOf(dataset) ?? {};
  const options = fileOptions();
  setValues(options, earlier);
  let reread;
  const answer = ask({
    title: "Read the file another way",
    content: [
      h("p", { class: "soft small" }, file
        ? "The new reading replaces this dataset. If anything was trained or compared on it, both are kept."
        : "The new reading is stored beside this dataset."),
      dropZone({ label: "File", file, hint: !file && "Choose it again: the service keeps only its cells." }),
      options,
    ],
    action: "Read the file",
    submit: async (form, signal) => (reread = await storeFile(form, signal)),
  });
  if (detail) showProblem(options, { field, detail });
  else if (field) reveal(options.querySelector(`[name=${field}]`));
  if (!(await answer)) return;
  copyDraft(dataset, reread);
  go(href("datasets", reread.id), { replace: true });
  if (uploadOf(reread).file === file) await discardIfUnused(dataset);
}

export function readAgainButton(dataset) {
  return h("button", { class: "small", onclick: () => readAgain(dataset) }, "Read the file another way");
}

/** In any doubt the dataset stays, and can be deleted from the list. */
async function discardIfUnused({ id, created_at }) {
  try {
    const { items, total } = await get("/jobs", { query: { limit: RECENT_JOBS, brief: true } });
    const seenAll = items.length === total || new Date(items.at(-1).created_at) < new Date(created_at);
    const isUsed = items.some((job) => job.dataset_ids?.includes(id));
    if (seenAll && !isUsed) await remove(path`/datasets/${id}`);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
}
