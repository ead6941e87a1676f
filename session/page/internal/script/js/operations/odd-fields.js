// Controls that are not a plain text field in plain view. Sent when one is met.

import {
  announceChange, asElement, attribute, boxOf, bySelector, clip, closest, contains, elementAt, fail, findOne, is, isField, isVisible,
  MAX_NAME, parentOf, PICKED, pointIn, prepareText, roleOf, running, selectAll, setValue, styleOf, surfaceOf, windowOf,
} from "../lib/index.js";
import { nextTask } from "../lib/task.js";

/** The most characters in one of the boxes that a code is spread over. */
const MAX_BOX = 4;

/**
 * Refuses text that the field would mangle, before the old value is touched.
 * @type {(el: El, value: string) => void}
 */
export const checkText = (el, value) => {
  if (el.maxLength >= 0 && value.length > el.maxLength && el.type !== "number") {
    // A code may be spread over short boxes that pass the focus on.
    const boxes = selectAll(/** @type {Document} */ (el.getRootNode()), "input[maxlength]");
    const room = boxes.slice(boxes.indexOf(el)).reduce((sum, box) => sum + (box.maxLength <= MAX_BOX ? box.maxLength : 0), 0);
    if (el.maxLength > MAX_BOX || room < value.length || !boxes.includes(el)) fail("invalid_input", `it takes at most ${el.maxLength} characters`);
  }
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

/**
 * What a person sees of a control that is covered by its own widget, or, for a select, replaced by it.
 * @type {(el: El) => El | undefined}
 */
export const widgetOf = (el) => {
  const parent = parentOf(el);
  if (el.localName === "select" && parent) {
    const signs = "[role=combobox],[role=listbox],[aria-haspopup],[aria-expanded]";
    const widget = [el.nextElementSibling, el.previousElementSibling, parent, parentOf(parent)].map(asElement)
      .find((near, i) => near && (is(near, signs) || (i < 2 && near.querySelector(signs) && !near.querySelector("select"))) && isVisible(near));
    if (widget) return widget;
  }
  if (el.editContext && !isVisible(el)) return surfaceOf(el);
  const cover = isVisible(el) && elementAt(el.ownerDocument, pointIn(boxOf(el)));
  // A drawn placeholder or value shares a small box with the field. A spinner or a dialog does not, or says what it is.
  const shared = cover && closest(cover, (up) => contains(up, el));
  const passing = cover && closest(cover, (up) => up === shared || styleOf(up).position === "fixed" || /dialog|alert|status|progressbar/.test(roleOf(up)));
  return shared && passing === shared && bySelector(shared, "input:not([type=hidden]),select,textarea,[role=textbox]").filter(isVisible).length < 2 &&
    !is(shared, "html,body,form") && !closest(shared, (up) => is(up, "[aria-busy=true]")) ? shared : undefined;
};

/**
 * Replaces the selection. An editor with a model of its own acts on beforeinput, which Chromium's execCommand leaves out.
 * @type {(el: El, text: string) => Promise<void>}
 */
const insertText = async (el, text) => {
  /** @type {(inputType: string, command: string, data?: string) => Promise<unknown>} */
  const edit = (inputType, command, data) => {
    if (isField(el) || el.dispatchEvent(new (windowOf(el).InputEvent)("beforeinput", { inputType, data, bubbles: true, cancelable: true, composed: true }))) {
      el.ownerDocument.execCommand(command, false, data);
    }
    return nextTask();
  };
  // An editor may indent after a line end, or take two for one. It leaves pasted text as it is.
  if (!isField(el) && text.includes("\n") && (await paste(el, text))) return;
  if (!text) await edit("deleteContentBackward", "delete");
  for (const [i, line] of (isField(el) ? [text] : text.split("\n")).entries()) {
    if (i) await edit("insertParagraph", "insertParagraph");
    if (line) await edit("insertText", "insertText", line);
  }
};

/**
 * Sets text whole, or a date, time, colour or range.
 * @type {(el: El, args: FieldArgs) => Promise<{expect?: string}>}
 */
export const setText = async (el, args) => {
  // The focus or the selection may have moved since the field was found ready.
  if (!prepareText(el, args).input) return {};
  running.acted = true;
  if (!PICKED.test(el.type)) return insertText(el, args.value).then(() => ({}));
  setValue(el, args.value);
  const expect = el.value;
  announceChange(el);
  return { expect };
};

/** @type {(el: El) => PageNode["file_input"]} */
export const fileInputOf = (el) => {
  const accept = attribute(el, "accept");
  return { accept: clip(accept), accept_truncated: accept.length > MAX_NAME, multiple: el.multiple, files: (el.files || []).length };
};

/**
 * The text of the boxes that keys went into, if they are those of a code.
 * @type {(boxes: string[]) => string | undefined}
 */
export const joinBoxes = (boxes) => (boxes.every((text) => text.length <= MAX_BOX) ? boxes.join("") : undefined);

/**
 * Pastes text over the selection, and returns whether the editor took it.
 * @type {(el: El, value: string) => Promise<boolean>}
 */
const paste = async (el, value) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", value);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  // Firefox leaves the text out of a script's paste.
  const taken = !!event.clipboardData && !!event.clipboardData.getData("text/plain") && !el.dispatchEvent(event);
  await nextTask();
  return taken;
};

/** @type {(target: Target, args: {value: string}) => Promise<boolean>} */
export const pasteText = (target, { value }) => paste(findOne(target), value);

/**
 * Replaces the text of an editor for which the target, a textarea, only collects keys. Such an editor keeps a selection
 * of its own, and shows that by taking the key for selecting all. Returns false, with nothing changed, if none does.
 * @type {(target: Target, args: {value: string}) => Promise<boolean>}
 */
export const replaceBehind = async (target, { value }) => {
  const el = findOne(target);
  /** @type {(chord: Chord & {code: string, keyCode: number}) => boolean} */
  const isTaken = (chord) => {
    const init = { ...chord, which: chord.keyCode, bubbles: true, cancelable: true, composed: true };
    const [down] = ["keydown", "keyup"].map((type) => el.dispatchEvent(new (windowOf(el).KeyboardEvent)(type, init)));
    return !down;
  };
  // Command comes first, since on a Mac an editor takes Control+A for the start of the line.
  if (!["metaKey", "ctrlKey"].some((modifier) => isTaken({ key: "a", code: "KeyA", keyCode: 65, [modifier]: true }))) return false;
  running.acted = true;
  await nextTask();
  if (!(value ? await paste(el, value) : isTaken({ key: "Backspace", code: "Backspace", keyCode: 8 }))) await insertText(el, value);
  return true;
};

/** @type {(el: El) => void} */
export const selectEditor = (el) => {
  if (el.editContext) el.editContext.updateSelection(0, el.editContext.text.length);
  else /** @type {Selection} */ (windowOf(el).getSelection()).selectAllChildren(el);
};

/**
 * An editor's text without its placeholder, which is drawn inside it where no pointer can get at it.
 * @type {(el: El) => string}
 */
export const editorText = (el) => selectAll(el, "[contenteditable=false]")
  .reduce((text, part) => (styleOf(part).pointerEvents === "none" ? text.replace(part.innerText, "") : text), el.innerText);
