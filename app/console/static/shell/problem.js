// An error to show the user: the API's Problem, or one of the same shape.

import { worded } from "./wording.js";

/** `detail` is worded for the console, and `original` is what the API said. */
export class Problem extends Error {
  constructor({ detail, code, status, field, original = detail }) {
    super(worded({ code, field, detail }));
    Object.assign(this, { detail: this.message, original, code, status, field });
  }
}

export function wasAborted(error) {
  return error.name === "AbortError";
}
