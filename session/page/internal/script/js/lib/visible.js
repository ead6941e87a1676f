// The one meaning of visible: drawn, and on the screen or within reach of scrolling.

import { asElement, boxOf, cached, childrenOf, closest, frameOf, is, isElement, isField, isInline, labelsOf, parentOf, selectAll, styleOf, windowOf } from "./dom.js";
import { intersect } from "./geometry.js";
import { bySelector, rare } from "./targets.js";
import { collapse } from "./text.js";
import { viewportOf } from "./view.js";

/** @type {(el: El, least?: number) => boolean} */
export const hasArea = (el, least = 0) => {
  const box = boxOf(el);
  return box.width > least && box.height > least;
};

/** @type {(overflow: string) => boolean} */
export const hidesOverflow = (overflow) => overflow === "hidden" || overflow === "clip";

/**
 * The element that el scrolls with. offsetParent is quick, but also stops wherever the zoom changes.
 * @type {(el: El) => El | null}
 */
export const carrierOf = (el) => (!/absolute|fixed/.test(styleOf(el).position) ? parentOf(el) : el.currentCSSZoom - 1 ? rare("holderOf")(el) : asElement(el.offsetParent));

/**
 * The area in which scrolling can bring el's box onto the screen.
 * @type {(el: El) => Box}
 */
const reachOf = (el) => {
  const around = carrierOf(el);
  const root = asElement(el.ownerDocument.documentElement);
  if (around && around !== root) return reachInside(around);
  const win = windowOf(el);
  const screen = { left: 0, top: 0, right: Math.max(root.clientWidth, viewportOf(win).right), bottom: win.innerHeight };
  if (styleOf(el).position === "fixed") return screen;
  const { scrollWidth, scrollHeight } = el.ownerDocument.scrollingElement || root;
  // A page that is locked up and down has a menu open for now. One that is locked sideways hides a drawer.
  const sideways = selectAll(el.ownerDocument, "html,body").some((each) => hidesOverflow(styleOf(each).overflowX)) ? 0 : scrollWidth - root.clientWidth;
  return { left: -sideways, top: -win.scrollY, right: screen.right + sideways, bottom: Math.max(scrollHeight - win.scrollY, screen.bottom) };
};

/** @type {(el: El) => Box} */
const reachInside = (el) => cached(el, "reach", () => {
  const outer = reachOf(el);
  const style = styleOf(el);
  // The body's overflow is the window's, unless the root has its own.
  if (style.overflow === "visible" || isInline(el, style) || (el.localName === "body" && styleOf(asElement(el.parentNode)).overflow === "visible")) return outer;
  const shown = intersect(boxOf(el), outer);
  // Under a transform or zoom, its scrolling is not in the screen's pixels, or not along its axes.
  const warped = Math.abs(boxOf(el).width - el.offsetWidth) > 1;
  /** @type {(overflow: string, room: number, size: number) => number} */
  const slack = (overflow, room, size) => (overflow === "visible" ? 1e9 : size <= 0 ? -1e9 : /auto|scroll/.test(overflow) ? (warped ? 1e9 : room) : 0);
  const x = slack(style.overflowX, el.scrollWidth - el.clientWidth, shown.right - shown.left);
  const y = slack(style.overflowY, el.scrollHeight - el.clientHeight, shown.bottom - shown.top);
  return { left: shown.left - x, top: shown.top - y, right: shown.right + x, bottom: shown.bottom + y };
});

/** @type {(el: El) => boolean} */
export const isOutOfReach = (el) => {
  const box = boxOf(el);
  const { left, top, right, bottom } = intersect(box, reachOf(el));
  return (box.width > 0 && right <= left) || (box.height > 0 && bottom <= top);
};

/**
 * Whether el draws something although it has no box: through ::before, as the label of a styled checkbox does.
 * @type {(el: El) => boolean}
 */
const isDrawnBeside = (el) => el.localName === "label" && styleOf(el, "::before").position === "absolute" && styleOf(el, "::before").content !== "none" && !!el.getClientRects().length;

/** @type {(el: El) => boolean} */
export const isVisible = (el) => {
  const style = styleOf(el);
  if (style.visibility !== "visible") return false;
  // Floats and positioned content leave their parent without a box.
  if (!hasArea(el) && !isDrawnBeside(el)) {
    return !closest(el, (up) => styleOf(up).display === "none") && style.overflow === "visible" && !isField(el) && childrenOf(el).some((node) => isElement(node)
      ? isVisible(asElement(node)) : style.display === "contents" && collapse(node.nodeType === 3 && node.nodeValue || ""));
  }
  // Styled forms lay a transparent native control over a picture of one.
  const transparent = closest(isField(el) && style.pointerEvents !== "none" ? parentOf(el) : el, (up) =>
    styleOf(up).opacity === "0" || is(up, "details:not([open])>:not(summary)"));
  const frame = frameOf(el);
  return !transparent && !isOutOfReach(el) && (!frame || isVisible(frame));
};

/**
 * What a person points at to use el: the element, the image of an area, the label of a hidden
 * checkbox, radio button, button or file input, or the editor around an EditContext. el is visible if it has one.
 * @type {(el: El) => El | undefined}
 */
export const surfaceOf = (el) => {
  if (el.localName === "area") return rare("imageOf")(el);
  const visible = isVisible(el);
  const label = /^(checkbox|radio|file|button|submit)$/.test(el.type) && !(visible && hasArea(el, 2)) && labelsOf(el).find(isVisible);
  return label || (visible ? el : el.editContext && el.offsetParent ? surfaceOf(asElement(el.offsetParent)) : undefined);
};

/**
 * The dialog that keeps a person from the rest of doc.
 * @type {(doc: Document) => El | undefined}
 */
export const modalOf = (doc) => {
  const dialogs = bySelector(doc, "dialog[open],[aria-modal=true]").filter(isVisible);
  return dialogs[0] && rare("frontModal")(dialogs);
};
