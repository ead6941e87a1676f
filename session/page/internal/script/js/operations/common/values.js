// Input that no driver can give.

import { announceChange, findOne, findOptions, kindOf, lastValues, rare, refOf } from "../../lib/index.js";

/**
 * Sets a control that prepareField found ready. It fails only before it has changed anything.
 * @type {(target: Target, args: FieldArgs) => {expect?: string} | Promise<{expect?: string}>}
 */
export const setField = (target, args) => {
  const el = findOne(target);
  if (kindOf(el) !== "select") return rare("setText")(el, args);
  const expect = findOptions(el, args);
  const chosen = expect.split(",");
  el.focus();
  Array.from(el.options).forEach((option, i) => (el.multiple || chosen.includes("" + i)) && (option.selected = chosen.includes("" + i)));
  lastValues.set(refOf(el), expect);
  announceChange(el);
  return { expect };
};
