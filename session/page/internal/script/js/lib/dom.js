// The composed tree: what is rendered, and where.
//
// Elements may belong to a same-origin frame, which has constructors of its
// own, so no script here uses instanceof.

import { cache } from "./state.js";
import { collapse } from "./text.js";

/**
 * A declaration, because esbuild then removes its calls.
 * @param {Node | EventTarget | null} node
 */
export function asElement(node) {
  return /** @type {El} */ (node);
}

/** @type {(node: Node) => Window & typeof globalThis} */
export const windowOf = (node) => /** @type {Window & typeof globalThis} */ ((/** @type {Document} */ (/** @type {unknown} */ (member(node, "ownerDocument"))) || document).defaultView || window);

/** @type {(el: El, pseudo?: string) => CSSStyleDeclaration} */
export const styleOf = (el, pseudo) => windowOf(el).getComputedStyle(el, pseudo);

/**
 * Reads a member of an element's prototype, since components and a form's fields shadow their own.
 * @type {(node: Node | EventTarget, name: string) => El}
 */
const member = (node, name) => Reflect.get(Element.prototype, name, node);

/** @type {(node: Node | EventTarget) => boolean} */
export const isElement = (node) => "getRootNode" in node && +member(node, "nodeType") === 1;

/** Elements whose text is never drawn. */
export const NO_TEXT = "head,script,style,noscript,template,title,desc,defs,metadata";

/** @type {(el: El, name: string) => string} */
export const attribute = (el, name) => Element.prototype.getAttribute.call(el, name) || "";

/** @type {(el: El, selector: string) => boolean} */
export const is = (el, selector) => Element.prototype.matches.call(el, selector);

/** @type {(el: El) => DOMRect} */
export const boxOf = (el) => Element.prototype.getBoundingClientRect.call(el);

/** @type {(root: ParentNode, selector: string) => El[]} */
export const selectAll = (root, selector) => Array.from(root.querySelectorAll(selector), asElement);

/** @type {(el: El) => Node[]} */
export const childrenOf = (el) => {
  const assigned = el.localName === "slot" && el.assignedNodes ? el.assignedNodes() : [];
  if (assigned.length) return assigned;
  // A closed <details> hides its content without a style that says so.
  const summaryOnly = el.localName === "details" && !el.open;
  const children = [];
  for (let node = member((isElement(el) && member(el, "shadowRoot")) || el, "firstChild"); node; node = member(node, "nextSibling")) {
    if (!summaryOnly || node.localName === "summary") children.push(node);
  }
  return children;
};

/** @type {(el: El) => El | null} */
export const parentOf = (el) =>
  member(el, "assignedSlot") || member(el, "parentElement") || asElement(Reflect.get(member(el, "parentNode") || {}, "host"));

/** @type {(el: El | null, test: (ancestor: El) => unknown) => El | null} */
export const closest = (el, test) => {
  while (el && !test(el)) el = parentOf(el);
  return el;
};

/** @type {(outer: El, inner: El | null) => boolean} */
export const contains = (outer, inner) => !!closest(inner, (el) => el === outer);

/** @type {(el: El) => boolean} */
export const isFrame = (el) => el.localName === "iframe" || el.localName === "frame";

/** @type {(el: El) => boolean} */
export const isToggle = (el) => el.localName === "input" && (el.type === "checkbox" || el.type === "radio");

/** @type {(el: El) => boolean} */
export const isField = (el) => /^(input|select|textarea)$/.test(el.localName);

/** @type {(el: El) => boolean} */
export const isAlive = (el) => el.isConnected && !!el.ownerDocument.defaultView;

/** @type {(el: El) => boolean} */
export const isDisabled = (el) => is(el, ":disabled") || !!closest(el, (up) => is(up, "[aria-disabled=true],button:disabled"));

/**
 * The frame element that shows el, unless el is in our own document.
 * @type {(el: El) => El | null}
 */
export const frameOf = (el) => (windowOf(el) === window ? null : asElement(windowOf(el).frameElement));

/**
 * @template T
 * @param {Node} node
 * @param {string} what
 * @param {() => T} compute
 * @returns {T}
 */
export const cached = (node, what, compute) => {
  const known = cache.get(node) || {};
  cache.set(node, known);
  return /** @type {T} */ (what in known ? known[what] : (known[what] = compute()));
};

/**
 * The browser's own `labels` searches the document once per control, which is quadratic on a large form.
 * @type {(el: El) => El[]}
 */
export const labelsOf = (el) => {
  if (!("labels" in el) || el.localName === "form") return [];
  const root = /** @type {Document} */ (el.getRootNode());
  return cached(root, "labels", () => selectAll(root, "label").reduce((index, label) => index.set(label.control, (index.get(label.control) || []).concat(label)), new Map())).get(el) || [];
};

/**
 * Visits the elements below root in composed order, until visit returns true.
 * @type {(root: El, visit: (el: El) => unknown) => boolean}
 */
export const walk = (root, visit) =>
  childrenOf(root).some((node) => isElement(node) && (visit(asElement(node)) === true || walk(asElement(node), visit)));

/** @type {(doc: Document) => El | null} */
export const focusedIn = (doc) => {
  let el = doc.activeElement;
  while (el && el.shadowRoot && el.shadowRoot.activeElement) el = el.shadowRoot.activeElement;
  return asElement(el);
};

/**
 * The text that is rendered in el, shadow trees included and typed text left out.
 * @type {(el: El, limit?: number) => string}
 */
export const renderedText = (el, limit = Infinity) => {
  let text = "";
  /** @type {(parent: El) => void} */
  const add = (parent) => {
    const style = styleOf(parent);
    if (style.display === "none" || is(parent, "textarea," + NO_TEXT) || isFrame(parent)) return;
    const gap = isInline(parent, style) ? "" : " ";
    text += gap;
    for (const node of childrenOf(parent)) {
      if (text.length > limit) return;
      if (isElement(node)) add(asElement(node));
      else if (node.nodeType === 3 && style.visibility === "visible") text += (node.nodeValue || "").replace(/\s+/g, " ");
    }
    text += gap;
  };
  add(el);
  return collapse(text);
};

/** @type {(el: El, style: CSSStyleDeclaration) => boolean} */
export const isInline = (el, style) => (style.display === "inline" || style.display === "contents") && el.localName !== "br";
