// Text fields, selects, checkboxes and file inputs.

import { isChecked, roleOf } from "./aria.js";
import { asElement, attribute, contains, focusedIn, is, isField, isToggle, windowOf } from "./dom.js";
import { fail, secretFields } from "./state.js";
import { bySelector, describe, handOver, refOf } from "./targets.js";
import { clip, collapse } from "./text.js";
import { watches, watchKeys } from "./watch.js";

/** Input types whose keyboard entry depends on the locale, or that have none. */
export const PICKED = /^(date|time|datetime-local|month|week|color|range)$/;

/**
 * What each field held after its last input event, for one that then removes itself.
 * @type {Map<string, string>}
 */
export const lastValues = new Map();

/** @type {(el: El) => string} */
export const kindOf = (el) => {
  if (el.localName === "select") return "select";
  if (isToggle(el) || /^(checkbox|radio|switch|menuitem(checkbox|radio))$/.test(roleOf(el))) return "toggle";
  return el.isContentEditable || (isField(el) && (roleOf(el) !== "button" || el.type === "color")) ? "text" : "";
};

/**
 * The control that el stands for: itself, a label's control, or a component's only field.
 * @type {(el: El) => El}
 */
export const controlOf = (el) => {
  const inner = el.shadowRoot && !kindOf(el) ? bySelector(el.shadowRoot, "input,select,textarea") : [];
  return (el.localName === "label" && el.control) || (inner.length === 1 ? inner[0] : el);
};

/** @type {(el: El) => string} */
export const stateOf = (el) => {
  const kind = kindOf(el);
  if (kind === "select") return Array.from(el.options).map((option, i) => (option.selected ? i : -1)).filter((i) => i >= 0).join();
  return kind === "toggle" ? String(isChecked(el)) : isField(el) ? el.value : el.innerText;
};

/**
 * The index of the option that value means.
 * @type {(el: El, value: string) => string}
 */
export const findOption = (el, value) => {
  const options = Array.from(el.options);
  const wanted = collapse(value);
  const option = options.find((each) => collapse(each.label) === wanted) || options.find((each) => each.value === value) ||
    options.find((each) => collapse(each.label).toLowerCase() === wanted.toLowerCase()) ||
    fail("no_such_element", "it has no such option; it has " + clip(options.map((each) => `"${each.label}"`).join(", ")), true);
  if (is(option, ":disabled")) fail("element_disabled", "that option is disabled", true);
  return String(options.indexOf(option));
};

/**
 * Refuses text that the field would mangle, before the old value is touched.
 * @type {(el: El, value: string) => void}
 */
const checkText = (el, value) => {
  if (!isField(el)) return;
  if (el.maxLength >= 0 && value.length > el.maxLength && el.type !== "number") fail("invalid_input", `it takes at most ${el.maxLength} characters`);
  if (el.localName !== "input") return;
  if (/[\r\n]/.test(value)) fail("invalid_input", "it takes a single line");
  if (el.type !== "number" && !PICKED.test(el.type)) return;
  const trial = document.createElement("input");
  for (const name of ["type", "min", "max", "step"]) trial.setAttribute(name, attribute(el, name));
  trial.value = value;
  if (el.type === "datetime-local" ? value && !trial.value : trial.value.toLowerCase() !== value.toLowerCase()) {
    fail("invalid_input", `that is no value for an input of type ${el.type}; write numbers as 1.5, dates as 2024-03-04, times as 13:30`);
  }
};

/** @type {(el: El, args: FieldArgs) => Partial<FieldPlan>} */
export const prepareText = (el, { value, secret, insert, appends }) => {
  if (!secret) checkText(el, value);
  // To keep autofill out, some fields are read-only until they have the focus.
  takeFocus(el);
  if (el.readOnly || attribute(el, "aria-readonly") === "true") fail("element_not_editable", describe(el) + " is read-only", true);
  if (secret) secretFields.add(el);
  const ref = refOf(el);
  lastValues.delete(ref);
  el.addEventListener("input", noteValue);
  const { seen } = watchKeys(el);
  if (appends && isField(el)) {
    el.addEventListener("keydown", () => void (watches.current && watches.current.seen === seen && setValue(el, "")), { once: true });
  }
  if (PICKED.test(el.type)) return secret ? fail("element_not_editable", "a secret can only be typed into a text field") : { input: "script" };
  // Typing over a selection never leaves the field empty and blurred, as WebDriver's Clear does.
  if (isField(el)) el.select();
  else /** @type {Selection} */ (windowOf(el).getSelection()).selectAllChildren(el);
  if (!secret && (insert || !value)) return value || stateOf(el) ? { input: "script" } : {};
  handOver(el);
  return { input: "keys" };
};

/** @type {(event: Event) => void} */
export const noteValue = (event) => {
  const el = asElement(event.currentTarget);
  lastValues.set(refOf(el), stateOf(el));
};

/** @type {(el: El) => void} */
export const takeFocus = (el) => {
  // In WebKit an element stays the active one while keys go to another frame.
  windowOf(el).focus();
  el.focus();
  const focused = focusedIn(el.ownerDocument);
  if (!contains(el, focused) && !(focused && el.isContentEditable && contains(focused, el))) fail("element_not_focused", describe(el) + " does not take the focus", window === top);
};

/** @type {(el: El) => void} */
export const announceChange = (el) => ["input", "change"].forEach((type) => el.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" })));

/** The element that gets the keys, in whichever same-origin frame. */
export const keyTaker = () => {
  let el = focusedIn(document);
  while (el && el.contentDocument) el = focusedIn(el.contentDocument);
  return el;
};

/**
 * Uses the prototype's setter, because frameworks ignore changes made through the one they install.
 * @type {(el: El, value: string) => unknown}
 */
export const setValue = (el, value) => Reflect.set(Object.getPrototypeOf(el), "value", value, el);
