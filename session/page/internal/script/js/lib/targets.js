// Refs, and how a target becomes an element.

import { nameOf, roleOf } from "./aria.js";
import { asElement, attribute, childrenOf, frameOf, isAlive, isDisabled, isFrame, renderedText, selectAll } from "./dom.js";
import { fail, installed, now, running } from "./state.js";
import { clip } from "./text.js";
import { surfaceOf } from "./visible.js";

/** @type {WeakMap<El, string>} */
const refByElement = new WeakMap();

/** @type {{deref: () => El | undefined}[]} */
const elementByNumber = [];

/** @type {(el: El) => string} */
export const refOf = (el) => {
  let ref = refByElement.get(el);
  if (!ref) {
    const Weak = Reflect.get(window, "WeakRef"); // Since Safari 14.1.
    ref = installed.id + elementByNumber.push(Weak ? new Weak(el) : { deref: () => el });
    refByElement.set(el, ref);
  }
  return ref;
};

/** @type {(ref: string) => El | undefined} */
export const byRef = (ref) => {
  const held = ref.replace(/\d+$/, "") === installed.id && elementByNumber[+ref.slice(installed.id.length) - 1];
  const el = held && held.deref();
  return el && isAlive(el) ? el : undefined;
};

/** @type {(el: El) => string} */
export const describe = (el) => {
  const name = clip(nameOf(el) || renderedText(el, 80), 60);
  const id = attribute(el, "id");
  return `${roleOf(el) || el.localName + (id && "#" + clip(id, 40))}${name && ` "${name}"`} [ref=${refOf(el)}]`;
};

/**
 * Returns a function that is sent only to pages that need it. If it is not here yet, the operation ends and is sent again with it.
 * @template {keyof Rare} Name
 * @param {Name} name
 * @returns {Rare[Name]}
 */
export const rare = (name) => {
  if (installed.operations[name]) return /** @type {Rare[Name]} */ (installed.operations[name]);
  throw { code: "", need: name };
};

/** @type {(root: ParentNode, selector: string) => El[]} */
export const bySelector = (root, selector) => {
  let found;
  try {
    found = selectAll(root, selector);
  } catch {
    return fail("invalid_selector", "it is not valid CSS");
  }
  // A walker is several times as fast as a list of all elements.
  for (let el = asElement(root), walker = document.createTreeWalker(root, 1); el; el = asElement(walker.nextNode())) {
    if (el.shadowRoot && el.shadowRoot.host === el) for (const inner of bySelector(el.shadowRoot, selector)) found.push(inner);
  }
  return found;
};

/** @type {(el: El) => boolean} */
export const hasOwnText = (el) => childrenOf(el).some((node) => node.nodeType === 3 && /\S/.test(node.nodeValue || ""));

/**
 * Ends the operation, so that it is sent again to a frame that this document cannot see into.
 * The target is then cut off at that depth of its scopes: the frame was that scope, or else that link's `frame`.
 * @type {(frame: El, depth?: number, scope?: boolean) => never}
 */
export const askInFrame = (frame, depth, scope) => {
  throw { code: "", frame: refOf(frame), depth, scope };
};

/** @type {(roots: El[], selector: string, depth?: number) => El} */
export const frameIn = (roots, selector, depth) => {
  const frame = matchIn(roots, { selector }).find(isFrame) || fail("no_such_element", "no frame matches", true);
  return asElement(frame.contentDocument || askInFrame(frame, depth));
};

/** @type {(roots: El[], target: Target, accepts?: (el: El) => unknown) => El[]} */
export const matchIn = (roots, target, accepts) => {
  const { ref, selector } = target;
  if (ref) return [byRef(ref) || fail("stale_reference", "its element is gone; take a new snapshot")];
  return selector ? roots.flatMap((root) => bySelector(root, selector)).filter(accepts || Boolean) : rare("matchName")(roots, target, accepts);
};

/** @type {(target: Target) => unknown} */
const isChained = ({ within, testId, text, nth }) => within || testId || text || nth !== undefined;

/** @type {(target: Target, accepts?: (el: El) => unknown) => El[]} */
export const findAll = (target, accepts) => isChained(target) ? rare("matchChain")(target, accepts)
  : matchIn([target.frame ? frameIn([asElement(document)], target.frame) : asElement(document)], target, accepts);

/**
 * The element that an action means: of the matches, one that it accepts and that can be used.
 * @type {(target: Target, accepts?: (el: El) => unknown) => El}
 */
export const findOne = (target, accepts) => {
  let found = findAll(target, accepts);
  if (!found.length && accepts) found = findAll(target).slice(0, 1); // The caller says what is wrong with it.
  if (target.selector && !isChained(target)) found = found.length > 1 ? [found.find(surfaceOf) || found[0]] : found;
  for (const usable of [surfaceOf, (/** @type {El} */ el) => !isDisabled(el)]) if (found.length > 1 && found.some(usable)) found = found.filter(usable);
  if (found.length > 1) rare("failAmbiguous")(found);
  // The words matter only once the waiting is over.
  return found[0] || (now() < running.until ? fail("no_such_element", "nothing matches", true) : rare("failMissing")(target));
};

/**
 * Hands el to the driver with the reply. Drivers refuse an element of another
 * document, so for one in a frame this hands over the outermost frame, and
 * leaves the next step on each document below.
 * @type {(el: El) => El}
 */
export const handOver = (el) => {
  let hops = 0;
  for (let frame; (frame = frameOf(el)); el = frame, hops++) {
    Object.defineProperty(el.ownerDocument, installed.key + "next", { value: el, configurable: true });
  }
  running.handed = { element: el, hops };
  return el;
};
