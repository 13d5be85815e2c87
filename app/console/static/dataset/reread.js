// Uploads a dataset's file again with different file options.

import { path, remove } from "../shell/api.js";
import { go, href } from "../shell/router.js";
import { ask } from "../ui/dialog.js";
import { dropZone } from "../ui/dropzone.js";
import { h } from "../ui/element.js";
import { fileOptions } from "../ui/file-options.js";
import { reveal, setValues, showProblem } from "../ui/form.js";
import { moveDraft } from "./draft.js";
import { storeFile, uploadOf } from "./store.js";

/** Starts at the option `field`, if given, with any `detail` of a Problem beside it. */
export async function readAgain(dataset, { field, detail } = {}) {
  const { file, ...earlier } = uploadOf(dataset) ?? {};
  const options = fileOptions();
  setValues(options, earlier);
  let reread;
  const answer = ask({
    title: "Read the file another way",
    content: [dropZone({ label: "File", file, hint: !file && "Choose it again: the service keeps only its cells." }), options],
    action: "Read the file",
    async submit(form) {
      reread = await storeFile(form);
      // Delete the old dataset only if it came from this same upload. Another may still be in use.
      if (form.file === file) await remove(path`/datasets/${dataset.id}`);
    },
  });
  if (detail) showProblem(options, { field, detail });
  else if (field) reveal(options.querySelector(`[name=${field}]`));
  if (!(await answer)) return;
  moveDraft(dataset, reread);
  go(href("datasets", reread.id), { replace: true });
}

export function readAgainButton(dataset) {
  return h("button", { class: "small", onclick: () => readAgain(dataset) }, "Read the file another way");
}
