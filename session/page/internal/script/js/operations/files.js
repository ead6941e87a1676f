// File inputs.

import {
  announceChange, controlOf, describe, eventually, fail, findOne, handOver, isAlive, isDisabled, retrying, stopWatch, watchKeys, windowOf,
} from "../lib/index.js";

/** @typedef {{name: string, size: number, mime: string}} ChosenFile */

/**
 * `pieces` holds what storeFilePiece got, for each file.
 * @type {{el?: El, files?: ChosenFile[], pieces: Uint8Array<ArrayBuffer>[][]}}
 */
let chosen = { pieces: [] };

/** @type {(target: Target, args: {count: number}) => Promise<void>} */
export const prepareFiles = (target, { count }) => retrying(() => {
  const el = controlOf(findOne(target));
  if (el.type !== "file") fail("element_not_editable", describe(el) + " is not a file input");
  if (isDisabled(el)) fail("element_disabled", describe(el) + " is disabled", true);
  if (count > 1 && !el.multiple) fail("invalid_input", "it takes one file");
  el.value = ""; // Drivers add to what is there.
  /** @type {typeof chosen} */
  const current = (chosen = { el, pieces: Array.from({ length: count }, () => []) });
  // Pages often empty the input as soon as they have read it.
  const note = () => (current.files = current.files || Array.from(el.files || [], ({ name, size, type }) => ({ name, size, mime: type })));
  for (const type of ["input", "change"]) el.getRootNode().addEventListener(type, note, { capture: true, once: true });
  watchKeys(el);
  handOver(el);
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
  const el = chosen.el && isAlive(chosen.el) ? chosen.el : fail("viewport_unstable", "the input went away", true);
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
