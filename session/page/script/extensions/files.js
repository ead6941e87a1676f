// File inputs.

/** @typedef {{name: string, size: number, mime: string}} ChosenFile */

/** @type {{files?: ChosenFile[]}} */
let chosen = {};

/** @type {(request: {target: Target, count: number, patience: number}) => Promise<{}>} */
const prepareFiles = ({ target, count, patience }) => persist(patience, () => {
  const el = controlOf(findOne(target));
  if (el.type !== "file") fail("element_not_editable", describe(el) + " is not a file input");
  if (isDisabled(el)) fail("element_disabled", describe(el) + " is disabled", true);
  if (count > 1 && !el.multiple) fail("invalid_input", "it takes one file");
  el.value = ""; // Drivers add to what is there.
  /** @type {typeof chosen} */
  const current = (chosen = {});
  // Pages often empty the input as soon as they have read it.
  const note = () => (current.files = current.files || Array.from(el.files || [], ({ name, size, type }) => ({ name, size, mime: type })));
  for (const type of ["input", "change"]) el.getRootNode().addEventListener(type, note, { capture: true, once: true });
  handOver(el);
  return {};
});

const readFiles = () => eventually(1000, () => chosen.files).then(() => chosen.files || []);
