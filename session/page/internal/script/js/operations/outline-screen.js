// Which lines of an outline are on the screen.

import {
  asElement, boxOf, byRef, cached, carrierOf, childrenOf, closest, frameOf, hasArea, hasOwnText, intersect, isElement, isInline, parentOf, styleOf,
  surfaceOf, viewportOf,
} from "../lib/index.js";

/** On a page of no more elements, each is measured. */
const SMALL_PAGE = 2000;

/** Of more children than that, only every STRIDE-th is measured until the screen is near. */
const LONG_LIST = 1000;
const STRIDE = 32;

/** @type {(box: Box, area: Box) => boolean} */
const overlaps = (box, area) => area.left < area.right && area.top < area.bottom &&
  box.right > area.left && box.left < area.right && box.bottom > area.top && box.top < area.bottom;

/**
 * The part of the screen in which el's box can show, in the coordinates of el's document.
 * @type {(el: El) => Box}
 */
const areaAround = (el) => {
  const around = carrierOf(el);
  if (around && around !== el.ownerDocument.documentElement) return areaInside(around);
  const frame = frameOf(el);
  if (!frame) return viewportOf(window);
  const box = boxOf(frame);
  const { left, top, right, bottom } = intersect(box, areaAround(frame));
  return { left: left - box.left, top: top - box.top, right: right - box.left, bottom: bottom - box.top };
};

/** @type {(el: El) => Box} */
const areaInside = (el) => cached(el, "shown", () => {
  const outer = areaAround(el);
  const style = styleOf(el);
  const passesOn = el.localName === "body" && styleOf(asElement(el.parentNode)).overflow === "visible";
  return style.overflow === "visible" || isInline(el, style) || passesOn ? outer : intersect(boxOf(el), outer);
});

/**
 * Whether el and what flows out of it lie above the screen (-1), below it (1), or perhaps on it (0).
 * @type {(el: El) => number}
 */
const sideOf = (el) => {
  const screen = cached(document, "screen", () => viewportOf(window));
  const { top, bottom, width, height } = boxOf(el);
  return !width && !height ? 0 : top >= screen.bottom ? 1 : bottom <= screen.top && top + el.scrollHeight <= screen.top ? -1 : 0;
};

/**
 * The elements that may be on the screen wherever their parents are, and their ancestors; or
 * nothing on a small page. Reading every element's position costs a quarter of measuring it.
 * @type {() => Set<El> | undefined}
 */
const findStrays = () => {
  const strays = new Set();
  let count = 0;
  /** @type {(root: Node) => void} */
  const search = (root) => {
    for (let el, walker = document.createTreeWalker(root, 1); (el = asElement(walker.nextNode())); count++) {
      const { position } = getComputedStyle(el);
      // A label may stand for a control that is hidden far away.
      const stray = position === "fixed" || (position === "absolute" && (el.localName === "input" || !sideOf(el) && el.getClientRects().length));
      if (stray) closest(el, (up) => strays.has(up) || !strays.add(up));
      if (el.shadowRoot && el.shadowRoot.host === el) search(el.shadowRoot);
    }
  };
  search(document);
  return count > SMALL_PAGE ? strays : undefined;
};

/**
 * The children of a long list that lie between two on the same side of the screen.
 * @type {(parent: El) => Set<El>}
 */
const farChildren = (parent) => {
  const far = new Set();
  const children = childrenOf(parent).filter(isElement).map(asElement);
  /** @type {(el: El) => number} */
  const sideInFlow = (el) => (/static|relative/.test(styleOf(el).position) ? sideOf(el) : 0);
  for (let i = 0, before = 0; children.length > LONG_LIST && i < children.length; i += STRIDE) {
    const side = sideInFlow(children[i]);
    if (side && side === before) children.slice(i - STRIDE, i).forEach((el) => far.add(el));
    before = side;
  }
  return far;
};

/**
 * Whether an outline of the screen can pass over el and all in it. It is what makes that of a large page quick.
 * @type {(el: El) => boolean}
 */
export const isFarFromScreen = (el) => {
  const strays = cached(document, "strays", findStrays);
  const parent = strays && !strays.has(el) && el.ownerDocument === document && parentOf(el);
  if (!parent) return false;
  // A text is read whole, or it would lose words.
  const inText = cached(parent, "inText", () => hasOwnText(parent) || isInline(parent, styleOf(parent)) || /^pre/.test(styleOf(parent).whiteSpace));
  if (inText && isInline(el, styleOf(el))) return false;
  return cached(parent, "far", () => farChildren(parent)).has(el) || cached(el, "side", () => sideOf(el)) !== 0;
};

/** @type {(nodes: Node[]) => Box} */
const boxOfText = (nodes) => {
  const drawn = nodes.filter((node) => /\S/.test(node.nodeValue || ""));
  const [first, last] = [drawn[0], drawn[drawn.length - 1]].map((node) => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return range.getBoundingClientRect();
  });
  return { left: Math.min(first.left, last.left), top: Math.min(first.top, last.top), right: Math.max(first.right, last.right), bottom: Math.max(first.bottom, last.bottom) };
};

/**
 * Gives each line on the screen the shares of its height between which it shows.
 * @type {OutlinePass}
 */
export const markScreen = (lines, texts) => {
  let farDepth = Infinity;
  lines.forEach((line, i) => {
    if (line[0] > farDepth) return;
    const el = byRef(line[3]);
    farDepth = el && closest(el, isFarFromScreen) ? line[0] : Infinity;
    if (!el) line[6] = lines[i - 1][6]; // An option shows with its select.
    if (!el || farDepth < Infinity) return;
    const nodes = texts.get(line);
    const surface = nodes || (hasArea(el, 2) && el.localName !== "input") ? el : surfaceOf(el) || el;
    const box = nodes ? boxOfText(nodes) : boxOf(surface);
    const area = nodes ? areaInside(el) : areaAround(surface);
    if (overlaps(box, area)) line[6] = [area.top, area.bottom].map((y) => Math.min(1, Math.max(0, (y - box.top) / (box.bottom - box.top || 1)))).join(" ");
  });
};
