// File inputs.

import {
  announceChange, asElement, controlOf, describe, eventually, fail, findOne, handOver, isDisabled, isField, retrying, roleOf, stopWatch,
  watchKeys, windowOf,
} from "../lib/index.js";

/** @typedef {{name: string, size: number, mime: string}} ChosenFile */

/**
 * `pieces` holds what storeFilePiece got, for each file.
 * @type {{el?: El, connected?: boolean, files?: ChosenFile[], pieces: Uint8Array<ArrayBuffer>[][]}}
 */
let chosen = { pieces: [] };

/**
 * The file input that the page last tried to open a picker for.
 * @type {{el?: El, stop?: () => void}}
 */
let picker = {};

/**
 * Keeps the browser's picker shut, which no driver could close, and notes its input, which need not be in the document.
 * @type {(win: Window & typeof globalThis) => void}
 */
const interceptPicker = (win) => {
  if (picker.stop) picker.stop();
  const { prototype } = win.HTMLInputElement;
  const { click, showPicker } = prototype;
  /** @type {(el: El) => boolean} */
  const take = (el) => el.type === "file" && !!(current.el = el);
  /** @type {(event: Event) => unknown} */
  const listener = (event) => take(asElement(event.composedPath()[0])) && event.preventDefault();
  const stop = () => {
    clearTimeout(timer);
    win.removeEventListener("click", listener, true);
    Reflect.deleteProperty(prototype, "click");
    if (showPicker) prototype.showPicker = showPicker;
  };
  const timer = setTimeout(stop, 60000);
  /** @type {typeof picker} */
  const current = (picker = { stop });
  win.addEventListener("click", listener, true);
  for (const [name, original] of Object.entries({ click, showPicker })) {
    if (original) Reflect.set(prototype, name, /** @this {El} */ function () { return take(this) ? undefined : original.call(this); });
  }
};

/**
 * Readies a file input. Anything else that can be clicked must be, and then this is asked again without a target.
 * @type {(target: Target | undefined, args: {count: number}) => Promise<{needsClick?: boolean}>}
 */
export const prepareFiles = (target, { count }) => retrying(() => {
  const el = target ? controlOf(findOne(target)) : picker.el || fail("element_not_editable", "it was clicked, but opened no file picker", true);
  if (el.type !== "file") {
    if (isField(el) && roleOf(el) !== "button") fail("element_not_editable", describe(el) + " is not a file input");
    interceptPicker(windowOf(el));
    return { needsClick: true };
  }
  if (picker.stop) picker.stop();
  picker = {};
  if (isDisabled(el)) fail("element_disabled", describe(el) + " is disabled", true);
  if (count > 1 && !el.multiple) fail("invalid_input", "it takes one file");
  el.value = ""; // Drivers add to what is there.
  /** @type {typeof chosen} */
  const current = (chosen = { el, connected: el.isConnected, pieces: Array.from({ length: count }, () => []) });
  // Pages often empty the input as soon as they have read it.
  const note = () => (current.files = current.files || Array.from(el.files || [], ({ name, size, type }) => ({ name, size, mime: type })));
  for (const type of ["input", "change"]) el.getRootNode().addEventListener(type, note, { capture: true, once: true });
  watchKeys(el);
  if (target) handOver(el);
  return {};
});

/** @type {(_: undefined, args: {file: number, index: number, base64: string}) => void} */
export const storeFilePiece = (_, { file, index, base64 }) => {
  const bytes = atob(base64);
  const piece = (chosen.pieces[file][index] = new Uint8Array(bytes.length));
  for (let i = 0; i < bytes.length; i++) piece[i] = bytes.charCodeAt(i);
};

/**
 * Gives the stored files to the input, on a phone whose driver cannot.
 * @type {(_: undefined, args: {files: ChosenFile[]}) => void}
 */
export const assignFiles = (_, { files }) => {
  const el = chosen.el && chosen.el.isConnected === chosen.connected ? chosen.el : fail("viewport_unstable", "the input went away", true);
  const win = windowOf(el);
  const transfer = new win.DataTransfer();
  files.forEach(({ name, mime }, i) => transfer.items.add(new win.File(chosen.pieces[i], name, { type: mime })));
  chosen.pieces = [];
  el.files = transfer.files;
  announceChange(el);
};

export const readFiles = async () => {
  await eventually(1000, () => chosen.files);
  stopWatch();
  return chosen.files || [];
};
