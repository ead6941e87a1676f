// The user's own expression.

import { clip, fail, installed, pause, retrying } from "../lib/base.js";

/** @typedef {{json?: string, error?: string, unstarted?: boolean}} Evaluated */

/** @type {{id?: number, outcome?: Evaluated}} */
let evaluation = {};

/**
 * With `call`, a JSON array, the expression is a function to call with the target and those arguments.
 * @type {(target: Target | undefined, args: {id: number, call?: string}, expression: () => Promise<unknown>) => Promise<void>}
 */
export const startEvaluation = async (target, { id, call }, expression) => {
  const element = target ? [/** @type {(target: Target) => El} */ (installed.operations.elementOf)(target)] : [];
  /** @type {typeof evaluation} */
  const current = (evaluation = { id });
  const settled = expression()
    .then((value) => (call ? Reflect.apply(/** @type {() => unknown} */ (value), undefined, [...element, ...JSON.parse(call)]) : value))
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
