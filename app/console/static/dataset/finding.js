// Finds the dataset that a job was started from.

import { get, path } from "../shell/api.js";

/** Undefined once the dataset has been deleted. */
export async function datasetIfKept(id, signal) {
  try {
    return await get(path`/datasets/${id}`, { signal });
  } catch (error) {
    if (error.code !== "dataset_not_found") throw error;
  }
}
