// Words for a target that matches nothing, too much or the wrong thing. Sent when that first happens.

import { clip, closest, collapse, contains, describe, fail, findAll, is, parentOf, renderedText, roleOf, surfaceOf } from "../lib/index.js";

/**
 * Describes each element, with the row or section that tells it from the others.
 * @type {(elements: El[]) => string}
 */
const listCandidates = (elements) => elements.slice(0, 8).map((el) => {
  const apart = elements.length > 1 && closest(parentOf(el), (up) =>
    elements.some((other) => other !== el && contains(up, other)) || is(up, "tr,li,section,article,fieldset,form,dialog,nav,header,footer,[role=row],[role=listitem]"));
  const own = apart && !elements.some((other) => other !== el && contains(apart, other));
  return describe(el) + (own ? ` in ${roleOf(apart) || apart.localName} "${clip(renderedText(apart, 80), 60)}"` : "");
}).join(", ");

/** @type {(elements: El[]) => never} */
export const failAmbiguous = (elements) =>
  fail("ambiguous_target", `${elements.length} elements match; narrow the target, or use the ref of one: ${listCandidates(elements)}`, !elements.some(surfaceOf));

/**
 * The option whose label differs only in case.
 * @type {(options: El[], label: string) => El}
 */
export const nearOption = (options, label) => options.find((each) => collapse(each.label).toLowerCase() === label.toLowerCase()) ||
  fail("no_such_element", "it has no such option; it has " + clip(options.map((each) => `"${each.label}"`).join(", ")), true);

/** @type {Record<string, string>} */
const KINDS = { select: "a <select>; click it and then its option", toggle: "a checkbox, radio button or switch", text: "a text field" };

/**
 * Waiting may help a name: a heading can have that of a field that is still to come.
 * @type {(el: El, target: Target, kind?: string) => never}
 */
export const failWrongKind = (el, target, kind = "text") => fail("element_not_editable", `${describe(el)} is not ${KINDS[kind]}`, !!target.name);

/** @type {(value: string) => never} */
export const failToggle = (value) => fail("invalid_input", value === "false" ? "a radio button is unchecked by checking another" : 'it takes "true" or "false"');

/**
 * Points to elements that have the target's name and another role, as a link that looks like a button has.
 * Or else to those whose names contain the target's, or its longest word.
 * @type {(target: Target) => string}
 */
export const similarTo = (target) => {
  const name = target.name || "";
  const parts = [name, ...name.split(/\s+/).sort((a, b) => b.length - a.length).slice(0, 1)];
  const near = name && [{ role: "" }, ...parts.map((part) => ({ name: part, partial: true }))]
    .map((looser) => findAll({ ...target, ...looser })).find((found) => found.length);
  return near ? "; similar: " + listCandidates(near) : "";
};

/** @type {(target: Target) => never} */
export const failMissing = (target) => fail("no_such_element", "nothing matches" + similarTo(target), true);
