// The rarer conditions of a wait. Sent along with the first.

import {
  asElement, boxOf, clip, closest, collapse, contains, controlOf, describe, fail, focusedIn, frameOf, intersect, is, isChecked, isDisabled,
  isSecret, kindOf, parentOf, styleOf, surfaceOf, textOf, valueOf, viewportOf, windowOf,
} from "../lib/index.js";

/** @type {(el: El) => boolean} */
const isInViewport = (el) => {
  let box = intersect(boxOf(surfaceOf(el) || el), viewportOf(windowOf(el)));
  if (styleOf(el).position !== "fixed") {
    closest(parentOf(el), (up) => void (styleOf(up).overflow !== "visible" && !is(up, "html,body") && (box = intersect(box, boxOf(up)))));
  }
  const frame = frameOf(el);
  return box.right > box.left && box.bottom > box.top && (!frame || isInViewport(frame));
};

/**
 * For each kind: what an element, or the page, has now.
 * @type {Record<string, (el: El, name: string) => string | boolean | null>}
 */
const READERS = {
  text: textOf, contains: textOf, pattern: textOf,
  value: (el) => (isSecret(controlOf(el)) ? fail("invalid_input", "a secret field's value cannot be compared") : valueOf(controlOf(el))),
  attribute: (el, name) => (name === "value" && isSecret(el) ? null : Element.prototype.getAttribute.call(el, name)),
  checked: (el) => (kindOf(controlOf(el)) === "toggle" ? isChecked(controlOf(el)) : fail("wait_timeout", describe(el) + " is not a checkbox, radio button or switch", true)),
  enabled: (el) => !isDisabled(controlOf(el)),
  focused: (el) => contains(el, focusedIn(el.ownerDocument)),
  "in the viewport": (el) => isInViewport(el),
  title: () => collapse(document.title),
  url: () => location.href,
};

/** @type {(check: Check, have: string | boolean | null, el: El) => boolean} */
const holds = ({ kind, name, want, names = [] }, read, el) => {
  if (typeof read !== "string") return read === true;
  const have = names.reduce((text, [shown, real]) => text.split(shown).join(real), read);
  if (kind === "pattern") return new RegExp(want, name).test(have);
  if (kind === "contains" || kind === "url") return have.includes(collapse(want));
  // A select's value is its option's label or value, as when it is set.
  return have === (kind === "text" ? collapse(want) : want) || (kind === "value" && el.localName === "select" && el.value === want);
};

/**
 * Returns the elements that meet every check, and fails, unless that is the aim, if none does. A negated
 * check must hold for all of them: a list that still has one failed row is not without failures.
 * @type {(elements: El[], checks: Check[], mayBeNone: boolean, script?: () => Promise<unknown>) => Promise<El[]>}
 */
export const applyChecks = async (elements, checks, mayBeNone, script) => {
  /** @type {(check: Check, wanted: string, have: string) => never} */
  const unmet = ({ not }, wanted, have) => fail("wait_timeout", `wanted ${not ? "anything but " : ""}${wanted}, but ${have}`, true);
  const count = checks.find(({ kind }) => kind === "count");
  for (const check of checks) {
    const { kind, name = "", want, not } = check;
    if (kind === "script" && script) {
      const value = await script().then((result) => (typeof result === "function" ? result(elements[0]) : result)).catch((error) => unmet({ ...check, not: false }, "the script to run", "it threw " + clip(String(error), 200)));
      if (!value !== !!not) unmet(check, "the script to give a true value", "it gave " + clip(String(value), 200));
    } else if (kind !== "count") {
      const ofPage = /title|url/.test(kind);
      const tested = ofPage ? [asElement(document.documentElement)] : elements;
      const meeting = tested.filter((el) => holds(check, READERS[kind](el, name), el) !== !!not);
      const failing = tested.find((el) => !meeting.includes(el));
      if (failing && (ofPage || (!mayBeNone && !count && (not || !meeting.length)))) {
        const have = READERS[kind](failing, name);
        const what = { contains: "text with", pattern: "text like", url: "a URL with", attribute: `the attribute ${name}` }[kind] || "the " + kind;
        unmet(check, typeof have === "boolean" ? kind : `${what} "${want}"`, have === null ? "there is none" : typeof have === "boolean" ? describe(failing) + (have ? " is" : " is not") : `it is "${clip(kind === "url" ? location.origin + location.pathname : have, 200)}"`);
      }
      if (!ofPage) elements = meeting;
    }
  }
  if (count && (elements.length === +count.want) === !!count.not) unmet(count, "a count of " + count.want, "it is " + elements.length);
  return elements;
};
