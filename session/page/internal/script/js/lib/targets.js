// Refs, and how a target becomes an element.

import { nameOf, roleOf } from "./aria.js";
import { asElement, attribute, childrenOf, closest, contains, frameOf, is, isAlive, isFrame, renderedText, selectAll, surfaceOf, walk } from "./dom.js";
import { modalOf } from "./geometry.js";
import { fail, installed, running } from "./state.js";
import { clip, MAX_NAME } from "./text.js";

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

/** @type {(root: ParentNode, selector: string) => El[]} */
export const bySelector = (root, selector) => {
  let found;
  try {
    found = selectAll(root, selector);
  } catch {
    return fail("invalid_selector", "it is not valid CSS");
  }
  for (const el of root.querySelectorAll("*")) {
    if (el.shadowRoot) for (const inner of bySelector(el.shadowRoot, selector)) found.push(inner);
  }
  return found;
};

/** @type {(el: El) => boolean} */
export const hasOwnText = (el) => childrenOf(el).some((node) => node.nodeType === 3 && /\S/.test(node.nodeValue || ""));

/**
 * Matches whole names only: a part of one could pick another control while the
 * right one is still loading. Text counts as a name where there is no other.
 * @type {(doc: Document, target: Target, matches?: (name: string, wanted: string) => boolean) => El[]}
 */
export const byRole = (doc, { role, name }, matches = (have, wanted) => have === wanted) => {
  const wanted = clip(name || "");
  const modal = modalOf(doc);
  if (role === "generic" && wanted) role = ""; // The outline's word for no role.
  /** @type {{el: El, rank: number}[]} */
  const found = [];
  walk(asElement(doc), (el) => {
    const own = roleOf(el);
    if (role && role !== own && !(role === "text" && hasOwnText(el))) return;
    const accessible = wanted && own && nameOf(el, own);
    const have = wanted && (accessible || ((role || hasOwnText(el)) && clip(renderedText(el, 2 * MAX_NAME))) || "");
    if (!matches(have.toLowerCase(), wanted.toLowerCase())) return;
    // What can be used beats what cannot, then names beat text, then exact case wins.
    const usable = surfaceOf(el) && (!modal || contains(modal, el)) && !closest(el, (up) => is(up, "[aria-hidden=true],[inert]"));
    found.push({ el, rank: (usable ? 4 : 0) + (accessible ? 2 : 0) + (have === wanted ? 1 : 0) });
  });
  const best = found.reduce((rank, match) => Math.max(rank, match.rank), 0);
  const ranked = found.filter((match) => match.rank === best).map((match) => match.el);
  // A cell or heading takes its name from the link in it, and the link is meant.
  return role ? ranked : ranked.filter((el, i) => !contains(el, ranked[i + 1]));
};

/**
 * Ends the operation, so that it is sent again to a frame that this document cannot see into.
 * @type {(frame: El) => never}
 */
export const askInFrame = (frame) => {
  throw { code: "", frame: refOf(frame) };
};

/** @type {(target: Target) => Document} */
export const documentOf = (target) => {
  if (!target.frame) return document;
  const frame = bySelector(document, target.frame).find(isFrame) || fail("no_such_element", "no frame matches", true);
  if (frame.contentDocument) return frame.contentDocument;
  return askInFrame(frame);
};

/** @type {(target: Target) => El[]} */
export const findAll = (target) => {
  if (target.ref) return [byRef(target.ref) || fail("stale_reference", "its element is gone; take a new snapshot")];
  const doc = documentOf(target);
  return target.selector ? bySelector(doc, target.selector) : byRole(doc, target);
};

/** @type {(elements: El[]) => string} */
const listOf = (elements) => elements.slice(0, 8).map(describe).join(", ");

/** @type {(target: Target) => El} */
export const findOne = (target) => {
  const found = findAll(target);
  if (found.length > 1 && !target.selector) {
    fail("ambiguous_target", `${found.length} elements match; use the ref of one: ${listOf(found)}`, !found.some(surfaceOf));
  }
  if (found.length) return found[0];
  const near = target.name ? byRole(documentOf(target), target, (have, wanted) => have.includes(wanted)) : [];
  return fail("no_such_element", "nothing matches; " + (near.length ? "similar: " + listOf(near) : "take a snapshot to see what is there"), true);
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
