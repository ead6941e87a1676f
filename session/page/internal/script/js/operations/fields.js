// Before and after the input to a form control.

import {
  aimAt, byRef, controlOf, describe, eventually, fail, findOne, findOption, isField, isSecret, isToggle, kindOf, lastValues, makeUsable,
  nextFrame, noteValue, prepareText, refOf, rememberSecret, retrying, roleOf, stateOf, stopWatch, watchKeys,
} from "../lib/index.js";

/**
 * Readies a control, and says what input it still needs.
 * @type {(target: Target, args: FieldArgs) => Promise<FieldPlan>}
 */
export const prepareField = (target, args) => retrying(async () => {
  const el = controlOf(findOne(target));
  const kind = kindOf(el);
  const plan = { ref: refOf(el), kind, type: isField(el) ? el.type : "editor" };
  if (!kind || (args.kind && args.kind !== kind)) {
    fail("element_not_editable", `${describe(el)} is not ${args.kind === "select" ? "a <select>; click it and then its option" : args.kind === "toggle" ? "a checkbox, radio button or switch" : "a text field"}`);
  }
  if (kind !== "toggle") {
    await makeUsable(el);
    if (kind === "text") return Object.assign(plan, prepareText(el, args));
    const expect = findOption(el, args.value);
    watchKeys(el);
    return Object.assign(plan, stateOf(el) === expect ? { expect } : { expect, input: "script" });
  }
  const expect = args.value.trim().toLowerCase();
  if (expect !== "true" && expect !== "false") fail("invalid_input", 'it takes "true" or "false"');
  if (stateOf(el) === expect) return Object.assign(plan, { expect });
  if (expect === "false" && roleOf(el) === "radio") fail("invalid_input", "a radio button is unchecked by checking another");
  lastValues.delete(plan.ref);
  // A checkbox that is drawn anew on the click never gets its input event.
  if (isToggle(el)) el.addEventListener("click", noteValue, { once: true });
  return Object.assign(plan, { expect, input: "click", aim: await aimAt(el, 1) });
});

/**
 * Reads fields back, once the page has had a moment to accept or undo the input.
 * @type {(_: undefined, args: {fields: {ref: string, expect?: string}[]}) => Promise<{fields: {value?: string, secret: boolean, heard: boolean, gone: boolean}[], stray?: string}>}
 */
export const readFields = async (_, { fields }) => {
  /** @type {(ref: string) => string | undefined} */
  const read = (ref) => {
    const el = byRef(ref);
    return el ? stateOf(el) : lastValues.get(ref);
  };
  await nextFrame();
  await eventually(1000, () => fields.every(({ ref, expect }) => expect === undefined || read(ref) === expect));
  const { stray } = stopWatch();
  const found = fields.map(({ ref }) => {
    const el = byRef(ref);
    if (el) {
      el.removeEventListener("input", noteValue);
      rememberSecret(el);
    }
    return { value: read(ref), secret: !el || isSecret(el), heard: lastValues.has(ref), gone: !el };
  });
  return { fields: found, stray };
};
