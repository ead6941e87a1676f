// Text fields, selects, checkboxes and file inputs.

import { isChecked, isEditor, roleOf, valueOf } from "./aria.js";
import { attribute, contains, focusedIn, is, isField, isToggle, windowOf } from "./dom.js";
import { isSecret } from "./secrets.js";
import { fail, secretFields } from "./state.js";
import { bySelector, describe, handOver, rare, refOf } from "./targets.js";
import { collapse } from "./text.js";
import { startWatch } from "./watch.js";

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
  return el.isContentEditable === true || isEditor(el) || (isField(el) && (roleOf(el) !== "button" || el.type === "color")) ? "text" : "";
};

/**
 * The control that el stands for: itself, a label's control, or a component's only field.
 * @type {(el: El) => El}
 */
export const controlOf = (el) => {
  const inner = el.localName.includes("-") && !kindOf(el) ? bySelector(el, "input:not([type=hidden]),select,textarea") : [];
  return (el.localName === "label" && el.control) || (inner.length === 1 ? inner[0] : el);
};

/** @type {(el: El) => string} */
export const stateOf = (el) => {
  const kind = kindOf(el);
  if (kind === "select") return indexesOf(el, (option) => option.selected);
  return kind === "toggle" ? String(isChecked(el)) : isField(el) ? el.value : isEditor(el) ? valueOf(el) : el.innerText;
};

/**
 * The indexes of the options that are meant, as stateOf writes them.
 * @type {(el: El, args: FieldArgs) => string}
 */
export const findOptions = (el, { value, values = [value] }) => {
  const options = Array.from(el.options);
  if (values.length !== 1 && !el.multiple) fail("invalid_input", "it takes one option");
  const chosen = values.map((text) => {
    const wanted = collapse(text);
    const option = options.find((each) => collapse(each.label) === wanted) || options.find((each) => each.value === text) || rare("nearOption")(options, wanted);
    return is(option, ":disabled") ? fail("element_disabled", "that option is disabled", true) : option;
  });
  return indexesOf(el, (option) => chosen.includes(option));
};

/** @type {(el: El, test: (option: El) => unknown) => string} */
const indexesOf = (el, test) => Array.from(el.options).flatMap((option, i) => (test(option) ? [i] : [])).join();

/**
 * The fields that the keys for each one went into, with their values.
 * @type {Map<string, Map<El, string>>}
 */
export const spreads = new Map();

/** @type {(el: El, args: FieldArgs) => Partial<FieldPlan>} */
export const prepareText = (el, { value, secret, insert, appends }) => {
  const picked = PICKED.test(el.type);
  if (!secret && isField(el) && (picked || el.type === "number" || value.length > el.maxLength >>> 0 || (el.localName === "input" && /\n/.test(value)))) rare("checkText")(el, value);
  // To keep autofill out, some fields are read-only until they have the focus.
  takeFocus(el);
  if (el.readOnly || attribute(el, "aria-readonly") === "true") fail("element_not_editable", describe(el) + " is read-only", true);
  if (secret) secretFields.add(el);
  const ref = refOf(el);
  const spread = new Map();
  lastValues.delete(ref);
  spreads.set(ref, spread);
  const { seen } = startWatch(el, "keydown beforeinput input", ({ type }, hit) => {
    if (appends && !seen.heard && isField(el)) setValue(el, "");
    seen.heard = true;
    if (type === "keydown" || !hit) return;
    if (secret || isSecret(el)) secretFields.add(hit);
    if (isField(hit)) spread.set(hit, hit.value);
    if (contains(el, hit) || contains(hit, el)) lastValues.set(ref, stateOf(el));
  });
  if (picked) return { input: "script" };
  // Typing over a selection never leaves the field empty and blurred, as WebDriver's Clear does.
  if (isField(el)) el.select();
  else rare("selectEditor")(el);
  if (!secret && !el.editContext && (insert || !value)) return value || stateOf(el) ? { input: "script" } : {};
  handOver(el);
  return { input: "keys" };
};

/** @type {(el: El) => void} */
export const takeFocus = (el) => {
  // In WebKit an element stays the active one while keys go to another frame.
  windowOf(el).focus();
  el.focus({ preventScroll: true });
  const focused = focusedIn(el.ownerDocument);
  if (!contains(el, focused) && !(focused && el.isContentEditable && contains(focused, el))) fail("element_not_focused", describe(el) + " does not take the focus", window === top);
};

/** @type {(el: El) => void} */
export const announceChange = (el) => ["input", "change"].forEach((type) => el.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" })));

/**
 * Uses the prototype's setter, because frameworks ignore changes made through the one they install.
 * @type {(el: El, value: string) => unknown}
 */
export const setValue = (el, value) => Reflect.set(Object.getPrototypeOf(el), "value", value, el);
