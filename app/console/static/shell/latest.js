// Lets only the newest of several requests have an effect.

/**
 * Gives a function that aborts the signal that it last gave, and gives a new one. Pass that to the API, and an
 * overtaken call throws an AbortError instead of answering. `parent`, if given, aborts every signal too.
 */
export function latest(parent) {
  let run;
  return () => {
    run?.abort();
    run = new AbortController();
    return parent ? AbortSignal.any([parent, run.signal]) : run.signal;
  };
}
