// The composed tree: what is rendered, and where.
//
// Elements may belong to a same-origin frame, which has constructors of its
// own, so no script here uses instanceof.

import { labelIndex } from "./state.js";
import { collapse } from "./text.js";

/** @type {(node: Node | EventTarget | null) => El} */
export const asElement = (node) => /** @type {El} */ (node);

/** @type {(node: Node) => Window & typeof globalThis} */
export const windowOf = (node) => /** @type {Window & typeof globalThis} */ ((node.ownerDocument || document).defaultView || window);

/** @type {(el: El, pseudo?: string) => CSSStyleDeclaration} */
export const styleOf = (el, pseudo) => windowOf(el).getComputedStyle(el, pseudo);

// A form's fields shadow its own members, hence the prototype.
/** @type {(el: El, name: string) => string} */
export const attribute = (el, name) => Element.prototype.getAttribute.call(el, name) || "";

/** @type {(el: El, selector: string) => boolean} */
export const is = (el, selector) => Element.prototype.matches.call(el, selector);

/** @type {(el: El) => DOMRect} */
export const boxOf = (el) => el.getBoundingClientRect();

/** @type {(root: ParentNode, selector: string) => El[]} */
export const selectAll = (root, selector) => Array.from(root.querySelectorAll(selector), asElement);

/** @type {(el: El) => Node[]} */
export const childrenOf = (el) => {
  const assigned = el.localName === "slot" && el.assignedNodes ? el.assignedNodes() : [];
  if (assigned.length) return assigned;
  // A closed <details> hides its content without a style that says so.
  const summaryOnly = el.localName === "details" && !el.open;
  const children = [];
  for (let node = (el.shadowRoot || el).firstChild; node; node = node.nextSibling) {
    if (!summaryOnly || asElement(node).localName === "summary") children.push(/** @type {Node} */ (node));
  }
  return children;
};

/** @type {(el: El) => El | null} */
const parentOf = (el) =>
  asElement(el.assignedSlot || el.parentElement || (el.parentNode && /** @type {ShadowRoot} */ (el.parentNode).host));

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
export const isDisabled = (el) => is(el, ":disabled") || !!closest(el, (up) => attribute(up, "aria-disabled") === "true");

/**
 * The frame element that shows el, unless el is in the library's own document.
 * @type {(el: El) => El | null}
 */
export const frameOf = (el) => (el.ownerDocument === document ? null : asElement(windowOf(el).frameElement));

/** @type {(el: El, least?: number) => boolean} */
export const hasArea = (el, least = 0) => {
  const box = boxOf(el);
  return box.width > least && box.height > least;
};

/** @type {(el: El) => boolean} */
export const isVisible = (el) => {
  const style = styleOf(el);
  if (style.display === "contents") return childrenOf(el).some((node) => node.nodeType === 1 ? isVisible(asElement(node)) : collapse(node.nodeType === 3 && node.nodeValue || ""));
  if (!hasArea(el) || style.visibility !== "visible") return false;
  // Styled forms lay a transparent native control over a picture of one.
  const transparent = closest(isToggle(el) || el.localName === "select" ? parentOf(el) : el, (up) =>
    styleOf(up).opacity === "0" || is(up, "details:not([open])>:not(summary)"));
  const frame = frameOf(el);
  return !transparent && (!frame || isVisible(frame));
};

/** @type {(el: El) => El[]} */
export const labelsOf = (el) => {
  if (!("labels" in el)) return [];
  const root = /** @type {Document} */ (el.getRootNode());
  let index = labelIndex.get(root);
  if (!index) {
    labelIndex.set(root, (index = new Map()));
    for (const label of selectAll(root, "label")) index.set(label.control, (index.get(label.control) || []).concat(label));
  }
  return index.get(el) || [];
};

/**
 * What a person points at to use el: the element, or the label of a hidden
 * checkbox, radio button or file input.
 * @type {(el: El) => El | undefined}
 */
export const surfaceOf = (el) => {
  const visible = isVisible(el);
  const label = (isToggle(el) || el.type === "file") && !(visible && hasArea(el, 2)) && labelsOf(el).find(isVisible);
  return label || (visible ? el : undefined);
};

/**
 * Visits the elements below root in composed order, until visit returns true.
 * @type {(root: El, visit: (el: El) => unknown) => boolean}
 */
export const walk = (root, visit) =>
  childrenOf(root).some((node) => node.nodeType === 1 && (visit(asElement(node)) === true || walk(asElement(node), visit)));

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
    if (style.display === "none" || parent.localName === "textarea" || parent.localName === "noscript" || isFrame(parent)) return;
    const gap = isInline(parent, style) ? "" : " ";
    text += gap;
    for (const node of childrenOf(parent)) {
      if (text.length > limit) return;
      if (node.nodeType === 1) add(asElement(node));
      else if (node.nodeType === 3 && style.visibility === "visible") text += (node.nodeValue || "").replace(/\s+/g, " ");
    }
    text += gap;
  };
  add(el);
  return collapse(text);
};

/** @type {(el: El, style: CSSStyleDeclaration) => boolean} */
export const isInline = (el, style) => (style.display === "inline" || style.display === "contents") && el.localName !== "br";
