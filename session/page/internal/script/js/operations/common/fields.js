// Before and after the input to a form control.

import {
  aimAt, byRef, controlOf, describe, eventually, findOne, findOptions, isDisabled, isField, isSecret, isToggle, kindOf, lastValues,
  makeUsable, nextFrame, prepareText, rare, refOf, rememberSecret, retrying, roleOf, running, spreads, stateOf, stopWatch, watches,
  watchKeys,
} from "../../lib/index.js";

/**
 * Readies a control, and says what input it still needs.
 * @type {(target: Target, args: FieldArgs) => Promise<FieldPlan>}
 */
export const prepareField = (target, args) => retrying(async () => {
  /** @type {(each: El) => boolean} */
  const fits = (each) => (args.kind ? kindOf(controlOf(each)) === args.kind : !!kindOf(controlOf(each)));
  const el = controlOf(findOne(target, fits));
  if (!fits(el)) rare("failWrongKind")(el, target, args.kind);
  const kind = kindOf(el);
  /** @type {FieldPlan} */
  const plan = { ref: refOf(el), kind, type: isField(el) ? el.type : el.editContext ? "context" : "editor" };
  if (kind !== "toggle") {
    await makeUsable(el).catch((/** @type {Failure} */ error) => {
      const widget = (error.code === "element_obscured" || (kind === "select" && error.code === "element_not_visible")) && !isDisabled(el) && rare("widgetOf")(el);
      if (!widget) throw error;
      plan.covered = true;
      return makeUsable(widget);
    });
    if (kind === "text") return Object.assign(plan, prepareText(el, args));
    const expect = findOptions(el, args);
    watchKeys(el);
    return Object.assign(plan, stateOf(el) === expect ? { expect } : { expect, input: "script" });
  }
  const expect = args.value.trim().toLowerCase();
  if (expect !== "true" && expect !== "false") rare("failToggle")(expect);
  if (stateOf(el) === expect) return Object.assign(plan, { expect });
  if (expect === "false" && roleOf(el) === "radio") rare("failToggle")(expect);
  lastValues.delete(plan.ref);
  // A checkbox that is drawn anew on the click never gets its input event.
  if (isToggle(el)) el.addEventListener("click", () => lastValues.set(plan.ref, stateOf(el)), { once: true });
  return Object.assign(plan, { expect, input: "click", aim: await aimAt(el, 1) });
});

/**
 * Reads fields back, once they have their states or after `wait` milliseconds.
 * `spread` is the text of the short boxes that a field's keys went into, if it passed the focus on.
 * @type {(_: undefined, args: {fields: {ref: string, expect?: string, text?: string}[], wait: number}) =>
 *   Promise<{fields: {value?: string, spread?: string, secret: boolean, heard: boolean, gone: boolean}[], stray?: string}>}
 */
export const readFields = async (_, { fields, wait }) => {
  /** @type {(ref: string) => string | undefined} */
  const read = (ref) => {
    const el = byRef(ref);
    return el ? stateOf(el) : lastValues.get(ref);
  };
  const missed = () => watches.current && !watches.current.seen.heard ? watches.current.seen.stray : undefined;
  await nextFrame();
  await eventually(wait, () => missed() || fields.every(({ ref, expect }) => expect === undefined || read(ref) === expect || !byRef(ref)));
  stopWatch();
  const stray = missed();
  running.unsure = fields.some(({ ref, text, expect = text }) => !byRef(ref) || read(ref) !== expect);
  return {
    stray: stray && describe(stray),
    fields: fields.map(({ ref }) => {
      const el = byRef(ref);
      const boxes = Array.from((spreads.get(ref) || new Map()).values());
      if (el) rememberSecret(el);
      return {
        value: read(ref), spread: boxes.length > 1 ? rare("joinBoxes")(boxes) : undefined,
        secret: !el || isSecret(el), heard: lastValues.has(ref) || boxes.length > 0, gone: !el,
      };
    }),
  };
};
