// Keys made by script, for iOS. Its driver clicks whatever it sends keys to,
// and leaves out most of what a key does.

import {
  asElement, bySelector, closest, contains, describe, eventually, fail, findOne, focusedIn, is, isEditor, isField, isToggle, kindOf, modalOf,
  PICKED, running, selectAll, styleOf, walk, windowOf,
} from "../lib/index.js";
import { keyTaker } from "../lib/focus.js";
import { nextTask } from "../lib/task.js";

/** @type {Record<string, number>} */
const KEY_CODES = {
  Backspace: 8, Tab: 9, Enter: 13, Escape: 27, PageUp: 33, PageDown: 34, End: 35, Home: 36,
  ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40, Insert: 45, Delete: 46,
};

/**
 * For each key that moves: which way, how far a caret goes, and how far a page scrolls, in screens.
 * @type {Record<string, [way: number, caret: string, screens: number]>}
 */
const MOVES = {
  ArrowLeft: [-1, "character", 0.1], ArrowRight: [1, "character", 0.1], ArrowUp: [-1, "line", 0.1], ArrowDown: [1, "line", 0.1],
  Home: [-1, "lineboundary", 1e4], End: [1, "lineboundary", 1e4], PageUp: [-1, "documentboundary", 0.9], PageDown: [1, "documentboundary", 0.9],
};

/** @type {(key: string) => boolean} */
const isCharacter = (key) => Array.from(key).length === 1;

/** @type {(el: El) => boolean} */
const takesText = (el) => kindOf(el) === "text" && !PICKED.test(el.type);

/** @type {(el: El) => boolean} */
const isButton = (el) => is(el, "button,summary,input[type=button],input[type=submit],input[type=reset],input[type=image]");

/** @type {(el: El, type: string, chord: Chord) => boolean} */
const fireKey = (el, type, { key, ...modifiers }) => {
  const upper = key.toUpperCase();
  const charCode = type === "keypress" ? KEY_CODES[key] || key.codePointAt(0) : 0;
  const keyCode = charCode || KEY_CODES[key] || (isCharacter(key) ? (/[A-Z\d ]/.test(upper) ? upper.charCodeAt(0) : 0) : 111 + +key.slice(1));
  const code = key === " " ? "Space" : /^[A-Z]$/.test(upper) ? "Key" + upper : /^\d$/.test(key) ? "Digit" + key : isCharacter(key) ? "" : key;
  const event = new (windowOf(el).KeyboardEvent)(type, { ...modifiers, bubbles: true, cancelable: true, composed: true, view: windowOf(el) });
  // WebKit acts on some scripted keys by itself. Only the page's scripts see these properties, so no key acts twice.
  for (const [name, value] of Object.entries({ key, code, keyCode, charCode, which: keyCode })) Object.defineProperty(event, name, { value });
  return el.dispatchEvent(event);
};

/** @type {(el: El, backward?: boolean) => void} */
const moveFocus = (el, backward) => {
  const root = modalOf(el.ownerDocument) || asElement(el.ownerDocument);
  /** @type {El[]} */
  const stops = [];
  walk(root, (each) => {
    const passedOver = each.type === "radio" && !each.checked && bySelector(each.form || root, "input:checked").some((other) => other.name === each.name);
    const stop = (each.tabIndex >= 0 || isEditor(each)) && !is(each, ":disabled,a:not([href]):not([tabindex])") && !passedOver &&
      each.getClientRects().length && styleOf(each).visibility === "visible" && !closest(each, (up) => is(up, "[inert]"));
    if (stop || each === el) stops.push(each);
  });
  /** @type {(each: El) => number} */
  const rank = (each) => (each.tabIndex > 0 ? each.tabIndex : 1e6);
  stops.sort((a, b) => rank(a) - rank(b));
  const next = stops[stops.indexOf(el) + (backward ? -1 : 1)];
  if (!next) return el.blur();
  next.focus();
  if (is(next, "input") && takesText(next)) next.select();
};

/**
 * HTML's implicit submission.
 * @type {(el: El) => void}
 */
const submitFrom = (el) => {
  const { form } = el;
  if (takesText(el)) {
    // Only the loss of the focus makes the browser send the change event that Enter owes, once.
    /** @type {(event: Event) => void} */
    const mute = (event) => event.stopImmediatePropagation();
    const types = ["blur", "focusout", "focus", "focusin"];
    types.forEach((type) => windowOf(el).addEventListener(type, mute, true));
    el.blur();
    if (focusedIn(el.ownerDocument) === el.ownerDocument.body) el.focus({ preventScroll: true });
    types.forEach((type) => windowOf(el).removeEventListener(type, mute, true));
  }
  if (!form) return;
  const controls = selectAll(/** @type {Document} */ (el.getRootNode()), "button,input").filter((each) => each.form === form);
  const button = controls.find((each) => each.type === "submit" || each.type === "image");
  const { requestSubmit, submit } = windowOf(el).HTMLFormElement.prototype;
  if (button) button.click();
  else if (controls.filter((each) => kindOf(each) === "text" && !/^(color|range|hidden)$/.test(each.type)).length > 1) return;
  else if (requestSubmit) requestSubmit.call(form);
  else if (form.reportValidity() && form.dispatchEvent(new Event("submit", { bubbles: true, cancelable: true }))) submit.call(form); // before Safari 16
};

/** @type {(doc: Document) => void} */
const closeTopmost = (doc) => {
  const popover = CSS.supports("selector(:popover-open)") && selectAll(doc, ":popover-open:not([popover=manual])").pop();
  const modal = /** @type {HTMLDialogElement | null} */ (/** @type {unknown} */ (modalOf(doc)));
  if (popover) popover.hidePopover();
  else if (modal && is(asElement(modal), "dialog") && modal.dispatchEvent(new Event("cancel", { cancelable: true }))) modal.close();
};

/** @type {(el: El, chord: Chord) => void} */
const move = (el, { key, shiftKey, ctrlKey, altKey, metaKey }) => {
  const [way, caret, screens] = MOVES[key === " " ? (shiftKey ? "PageUp" : "PageDown") : key];
  if (takesText(el)) {
    const step = caret !== "character" ? (ctrlKey || metaKey ? "documentboundary" : caret) : metaKey ? "lineboundary" : ctrlKey || altKey ? "word" : caret;
    /** @type {Selection} */ (windowOf(el).getSelection()).modify(shiftKey ? "extend" : "move", way < 0 ? "backward" : "forward", step);
    return;
  }
  const area = closest(el, (up) => /auto|scroll/.test(styleOf(up).overflow) && (up.scrollHeight > up.clientHeight || up.scrollWidth > up.clientWidth)) || asElement(el.ownerDocument.scrollingElement);
  area.scrollBy(caret === "character" ? { left: way * screens * area.clientWidth } : { top: way * screens * area.clientHeight });
};

/**
 * Does what the browser does with a key that the page did not cancel.
 * @type {(el: El, chord: Chord) => void}
 */
const act = (el, chord) => {
  const { key, shiftKey } = chord;
  const doc = el.ownerDocument;
  if (key === "Tab") moveFocus(el, shiftKey);
  else if (key === "Escape") closeTopmost(doc);
  else if (key === "Enter" && (isButton(el) || is(el, "a[href]"))) el.click();
  else if (key === "Enter" && el.localName === "input") submitFrom(el);
  else if (MOVES[key] || (key === " " && !isField(el) && !isButton(el) && !takesText(el))) move(el, chord);
  else if (isCharacter(key) && (chord.ctrlKey || chord.metaKey)) doc.execCommand({ a: "selectAll", y: "redo", z: shiftKey ? "redo" : "undo" }[key.toLowerCase()] || "");
  else if (!takesText(el)) return;
  else if (key === "Enter") doc.execCommand(shiftKey || isField(el) ? "insertLineBreak" : "insertParagraph");
  else if (key === "Backspace" || key === "Delete") doc.execCommand(key === "Delete" ? "forwardDelete" : "delete");
  else if (isCharacter(key)) doc.execCommand("insertText", false, key);
};

/** @type {(el: El, chord: Chord) => void} */
const refuseInimitable = (el, { key, ctrlKey, metaKey }) => {
  const picks = el.localName === "select" || PICKED.test(el.type) || (el.type === "radio" && /^Arrow/.test(key)) || (el.type === "number" && /^Arrow(Up|Down)/.test(key));
  if ((picks && !/^(Tab|Enter|Escape)$/.test(key)) || ((ctrlKey || metaKey) && /^[cvx]$/i.test(key))) {
    fail("unsupported_backend", `on iOS that key cannot have its effect on ${describe(el)}; fill, select or check instead`);
  }
};

/**
 * Presses keys on whatever has the focus at each moment. With a target, that must have it first.
 * @type {(target: Target | undefined, args: Omit<Chord, "key"> & {keys: string[]}) => Promise<void>}
 */
const pressAll = async (target, { keys, ...modifiers }) => {
  const focused = () => keyTaker() || asElement(document.documentElement);
  if (target && !contains(focused(), findOne(target))) fail("element_not_focused", "it lost the focus", true);
  refuseInimitable(focused(), { key: keys[0], ...modifiers });
  running.acted = true;
  for (const [i, typed] of keys.entries()) {
    const key = modifiers.shiftKey && isCharacter(typed) ? typed.toUpperCase() : typed;
    const chord = { ...modifiers, key, shiftKey: modifiers.shiftKey || (isCharacter(key) && key !== key.toLowerCase()) };
    const pressed = focused();
    const printable = (isCharacter(key) || key === "Enter") && !modifiers.ctrlKey && !modifiers.metaKey;
    const allowed = fireKey(pressed, "keydown", chord) && (!printable || fireKey(focused(), "keypress", chord));
    if (allowed) act(focused(), chord);
    await nextTask();
    // An editor that draws itself later still has its old text selected, and the next key would take its elements out from under it.
    if (!i && keys[1] && allowed && printable && pressed.isContentEditable) await eventually(500, () => /** @type {Selection} */ (windowOf(pressed).getSelection()).isCollapsed);
    if (fireKey(focused(), "keyup", chord) && allowed && key === " " && focused() === pressed && (isButton(pressed) || isToggle(pressed))) pressed.click();
  }
};

let pressing = Promise.resolve();

/** @type {typeof pressAll} */
export const pressByScript = (target, args) => (pressing = pressAll(target, args));

/** Resolves once the last keys have all been pressed. */
export const keysPressed = () => pressing.catch(() => {});
