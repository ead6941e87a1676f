// The user's own expression.

import { fail } from "../lib/state.js";
import { clip } from "../lib/text.js";
import { pause, retrying } from "../lib/time.js";

/** @typedef {{json?: string, error?: string, unstarted?: boolean}} Evaluated */

/** @type {{id?: number, outcome?: Evaluated}} */
let evaluation = {};

/** @type {(_: undefined, args: {id: number}, expression: () => Promise<unknown>) => Promise<void>} */
export const startEvaluation = async (_, { id }, expression) => {
  /** @type {typeof evaluation} */
  const current = (evaluation = { id });
  const settled = expression()
    .then((value) => ({ json: JSON.stringify(value) || "null" }))
    .catch((error) => ({ error: clip(String(error), 2000) || "an empty error" }))
    .then((outcome) => (current.outcome = outcome));
  await Promise.race([settled, pause(50).catch(() => {})]);
};

/** @type {(_: undefined, args: {id: number, limit: number}) => Promise<Evaluated>} */
export const evaluationResult = (_, { id, limit }) => retrying(() => {
  if (evaluation.id !== id) return { unstarted: true };
  const outcome = evaluation.outcome || fail("evaluation_timeout", "the expression did not finish in time; it may still be running", true);
  return (outcome.json || "").length > limit ? fail("result_too_large", "the result is over 1 MiB; return less") : outcome;
});
