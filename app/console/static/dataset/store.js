// Stores and fetches datasets. Each upload is remembered, so that it can be reread with other options.

import { get, path } from "../shell/api.js";
import { upload } from "../shell/uploads.js";

const uploads = new Map();

/** `form` holds the file and its options. If `signal` aborts, nothing is kept. */
export async function storeFile(form, signal) {
  const dataset = await upload("/datasets/file", "/datasets", { form, signal });
  uploads.set(dataset.id, form);
  return dataset;
}

/** The form that made the dataset, if it was sent since this page was loaded. */
export function uploadOf({ id }) {
  return uploads.get(id);
}

/** Undefined once the dataset has been deleted. */
export async function findDataset(id, signal) {
  try {
    return await get(path`/datasets/${id}`, { signal });
  } catch (error) {
    if (error.code !== "dataset_not_found") throw error;
  }
}
