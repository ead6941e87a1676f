// Input that no driver can give.

import { announceChange, findOne, findOption, kindOf, lastValues, PICKED, prepareText, refOf, setValue } from "../lib/index.js";

/**
 * Sets a control that prepareField found ready. It fails only before it has changed anything.
 * @type {(target: Target, args: FieldArgs) => {expect?: string}}
 */
export const setField = (target, args) => {
  const el = findOne(target);
  const { value } = args;
  let expect;
  if (kindOf(el) === "select") {
    expect = findOption(el, value);
    el.focus();
    Reflect.set(el, "selectedIndex", +expect);
    lastValues.set(refOf(el), expect);
  } else {
    // The focus or the selection may have moved since.
    if (!prepareText(el, args).input) return {};
    if (!PICKED.test(el.type)) {
      el.ownerDocument.execCommand(value ? "insertText" : "delete", false, value);
      return {};
    }
    setValue(el, value);
    expect = el.value;
  }
  announceChange(el);
  return { expect };
};
