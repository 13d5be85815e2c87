// An error to show the user: the API's Problem, or one of the same shape.

export class Problem extends Error {
  constructor({ detail, code, status, field }) {
    super(detail);
    Object.assign(this, { detail, code, status, field });
  }
}

export function wasAborted(error) {
  return error.name === "AbortError";
}
