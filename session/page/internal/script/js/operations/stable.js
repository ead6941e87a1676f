// A target that outlives the document, for recordings.

import { asElement, attribute, bySelector, fail, findOne, frameOf, nameOf, rare, roleOf } from "../lib/index.js";

/**
 * A selector that matches only el, from what is likely to outlive the document.
 * @type {(el: El) => string | undefined}
 */
const uniqueSelector = (el) => {
  const candidates = ["data-testid", "id", "name"].filter((name) => attribute(el, name))
    .map((name) => `${CSS.escape(el.localName)}[${name}="${CSS.escape(attribute(el, name))}"]`);
  const path = [];
  for (let step = el; step; step = asElement(step.parentElement)) {
    const siblings = Array.from(asElement(step.parentNode).children);
    path.unshift(`${CSS.escape(step.localName)}:nth-child(${siblings.indexOf(step) + 1})`);
    candidates.push(path.join(">"));
  }
  return candidates.find((selector) => {
    const found = bySelector(el.ownerDocument, selector);
    return found.length === 1 && found[0] === el;
  });
};

/** @type {(target: Target, args: {selectorOnly?: boolean}) => Target} */
export const stableTarget = (target, { selectorOnly }) => {
  const el = findOne(target);
  const named = { role: roleOf(el), name: nameOf(el) };
  const found = named.role && named.name && !selectorOnly ? rare("matchName")([asElement(el.ownerDocument)], named) : [];
  const unique = () => fail("ambiguous_target", "no role, name or selector singles it out");
  const frame = frameOf(el);
  if (frame && frameOf(frame)) unique();
  return Object.assign(found.length === 1 && found[0] === el ? named : { selector: uniqueSelector(el) || unique() },
    frame && { frame: uniqueSelector(frame) || unique() });
};
