// Targets with scopes and filters. Sent along with the first such target.

import { asElement, askInFrame, collapse, fail, frameIn, isFrame, matchIn, textOf } from "../lib/index.js";

/**
 * depth counts the scopes from the outermost target, for a frame that has to be entered.
 * @type {(target: Target, accepts?: (el: El) => unknown, depth?: number) => El[]}
 */
export const matchChain = (target, accepts, depth = 0) => {
  const { within, ref, selector, role, name, testId, text, nth } = target;
  const scope = within ? matchChain(within, undefined, depth + 1) : [asElement(document)];
  // A position counts all matches, whatever the action can use.
  const usable = nth === undefined ? accepts : undefined;
  let found = scope;
  if (ref || selector || role || name || testId) {
    const foreign = scope.filter((el) => isFrame(el) && !el.contentDocument);
    if (foreign.length > 1) fail("ambiguous_target", `${foreign.length} frames of other origins match its scope; narrow that to one`);
    if (foreign.length) askInFrame(foreign[0], depth, true);
    const roots = scope.map((el) => asElement(el.contentDocument || el));
    found = matchIn(target.frame ? [frameIn(roots, target.frame, depth)] : roots, testId ? { selector: `[data-testid="${window.CSS.escape(testId)}"]` } : target, usable);
  }
  found = Array.from(new Set(found));
  if (text) found = found.filter((el) => textOf(el).toLowerCase().includes(collapse(text).toLowerCase()));
  return nth === undefined ? found : found.slice(nth, nth + 1 || undefined);
};
