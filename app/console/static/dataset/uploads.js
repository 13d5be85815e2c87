// Stores a file as a dataset, and remembers it so that it can be read again in another way.

import { post } from "../shell/api.js";

const uploads = new Map();

/** `form` holds the file and its options. */
export async function storeFile(form) {
  const dataset = await post("/datasets/file", { form });
  uploads.set(dataset.id, form);
  return dataset;
}

/** The form that made the dataset, if it was sent since this page was loaded. */
export function uploadOf({ id }) {
  return uploads.get(id);
}
