// Reading elements.

import {
  controlOf, describe, fail, findAll, findOne, isChecked, isSecret, kindOf, refOf, retrying, surfaceOf, textOf, valueOf,
} from "../lib/index.js";

/** @type {(target: Target, args: {what: string, name: string}) => Promise<string | boolean | null>} */
export const readOne = (target, { what, name }) => retrying(() => {
  /** @type {(each: El) => unknown} */
  const fits = (each) => (what === "checked" ? kindOf(controlOf(each)) === "toggle" : what !== "value" || kindOf(controlOf(each)) || valueOf(each));
  const found = findOne(target, fits);
  if (!fits(found)) fail("element_not_editable", `${describe(found)} has no ${what === "value" ? what : "checked state"}`, !!target.name);
  const el = controlOf(found);
  if (what === "checked") return isChecked(el);
  if (what === "text") return textOf(found);
  if ((what === "value" || name === "value") && isSecret(el) && el.value) return "<redacted>";
  return what === "value" ? valueOf(el) : Element.prototype.getAttribute.call(found, name);
});

/**
 * The visible matches, as a wait counts them.
 * @type {(target: Target, args: {texts?: boolean}) => {count: number, texts?: string[]}}
 */
export const readAll = (target, { texts }) => {
  const found = findAll(target).filter(surfaceOf);
  return { count: found.length, texts: texts ? found.map(textOf) : undefined };
};

/** @type {(target: Target) => Promise<string>} */
export const refFor = (target) => retrying(() => refOf(findOne(target)));

/** Lets an evaluation, which needs no other code for elements, find its element. */
export const elementOf = findOne;
