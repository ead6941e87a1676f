// Showing an element or the whole page a screen at a time, and saying what to mask.

import { areasAround, bringIntoView, clipAround, hideScrollBars, isFixed, moved, zoomOf } from "../lib/areas.js";
import { held, hold, override, painted } from "../lib/held.js";
import {
  asElement, boxOf, bySelector, contains, eventually, fail, findAll, findOne, focusedIn, frameOf, hasArea, hidesOverflow, intersect, isFrame, isVisible,
  refOf, requireEnabled, retrying, selectAll, styleOf, viewportOf, windowOf,
} from "../lib/index.js";

/**
 * The subject's `box`, the `clip` through which it shows, what we `want` of it this time, and the `foot`, where the
 * bottom bars are. All are in one document's viewport, where each of the subject's own pixels is `zoom` wide.
 * @typedef {{box: Box, clip: Box, want: Box, foot?: Box, zoom: number}} Part
 */

/**
 * What ends the hiding of each fixed element, in each document that is staged.
 * @type {Map<Document, (() => void)[]>}
 */
const staged = new Map();

/** @type {(box: Box) => boolean} */
const isEmpty = ({ left, top, right, bottom }) => right <= left || bottom <= top;

/** @type {(a: Box, b: Box) => Box} */
const union = (a, b) => ({ left: Math.min(a.left, b.left), top: Math.min(a.top, b.top), right: Math.max(a.right, b.right), bottom: Math.max(a.bottom, b.bottom) });

/**
 * Holds the page still, and shows doc's fixed elements again. Returns the list for those that are hidden next.
 * @type {(doc: Document) => (() => void)[]}
 */
const stage = (doc) => {
  const hidden = staged.get(doc) || [];
  const show = () => hidden.splice(0).forEach((undo) => undo());
  if (!staged.has(doc)) {
    staged.set(doc, hidden);
    hideScrollBars(asElement(doc.documentElement));
    held.undo.push(() => staged.delete(doc) && show());
  }
  show();
  hold(true);
  return hidden;
};

/**
 * Leaves whatever would stick to the screen, as we scroll to el, in its own place in the page.
 * @type {(el: El) => void}
 */
const unstick = (el) => {
  for (const each of bySelector(el.ownerDocument, "*").filter((other) => /sticky/.test(styleOf(other).position))) {
    if (!areasAround(each).every((area) => area !== el && contains(area, el))) continue;
    for (const side of ["top", "bottom", "left", "right"]) if (styleOf(each).getPropertyValue(side) !== "auto") held.undo.push(override(each, side, "auto"));
  }
};

/**
 * Hides the fixed elements that lie over el. Those that are a part of el show once: on the
 * last screen if they are in its lower half, and else on the first. Returns where the lower ones are.
 * @type {(el: El, first: boolean, last: boolean) => Box | undefined}
 */
const hideFixed = (el, first, last) => {
  const hidden = stage(el.ownerDocument);
  const { top, bottom } = viewportOf(windowOf(el));
  const fixed = bySelector(el.ownerDocument, "*").filter((each) => isFixed(each) && !contains(each, el) && !(+styleOf(each).zIndex < 0));
  let foot;
  for (const each of fixed.filter((bar) => hasArea(bar) || bar.childElementCount || bar.shadowRoot)) {
    const low = boxOf(each).top > (top + bottom) / 2;
    if (!contains(el, each) || !(low ? last : first)) hidden.push(override(each, "opacity", "0"));
    else if (low && isVisible(each)) foot = union(foot || boxOf(each), boxOf(each));
  }
  return foot;
};

/**
 * All that a person can scroll to.
 * @type {() => Box}
 */
const pageBox = () => {
  const { scrollWidth, scrollHeight, clientWidth } = document.scrollingElement || document.documentElement;
  const styles = selectAll(document, "html,body").map((each) => styleOf(each));
  const width = styles.some(({ overflowX }) => hidesOverflow(overflowX)) ? clientWidth : scrollWidth;
  const left = styles.some(({ direction }) => direction === "rtl") ? boxOf(asElement(document.documentElement)).right + parseFloat(styles[0].marginRight) - width : -scrollX;
  return moved({ left: 0, top: 0, right: width, bottom: scrollHeight }, left, -scrollY);
};

/**
 * Carries a box of the frame's document out to the one around it.
 * @type {(frame: El, box: Box) => Box}
 */
const outOf = (frame, box) => {
  const [{ left, top }, style, zoom] = [boxOf(frame), styleOf(frame), zoomOf(frame)];
  return moved(box, left + (frame.clientLeft + parseFloat(style.paddingLeft)) * zoom, top + (frame.clientTop + parseFloat(style.paddingTop)) * zoom, zoom);
};

/**
 * Lets the page react to scrolling, and gives its fonts and the images in view a moment to load.
 * @type {(doc: Document) => Promise<void>}
 */
const settle = async (doc) => {
  await painted();
  const view = viewportOf(doc.defaultView || window);
  /** @type {(image: El) => boolean} */
  const loads = (image) => !Reflect.get(image, "complete") && boxOf(image).bottom >= view.top && boxOf(image).top <= view.bottom && !!image.getClientRects().length;
  if (doc === document) await eventually(1000, () => doc.fonts.status === "loaded" && !bySelector(doc, "img").some(loads));
};

/**
 * Shows what measure wants of el, and does the same for each frame around it that is ours to see.
 * @type {(el: El, measure: () => Part, from: Point) => Promise<Part>}
 */
const show = async (el, measure, from) => {
  stage(el.ownerDocument);
  unstick(el);
  bringIntoView(el, measure().want);
  await settle(el.ownerDocument);
  stage(el.ownerDocument); // Scrolling may have started animations, or made a bar stick.
  unstick(el);
  const part = measure();
  const clip = intersect(part.clip, clipAround(el));
  const foot = hideFixed(el, !from.x && !from.y, !from.x && part.box.bottom <= clip.bottom + 1) || part.foot;
  if ((staged.get(el.ownerDocument) || []).length) await painted(); // The bars have only just been hidden.
  const shown = { ...part, clip, foot, want: intersect(part.want, clip) };
  const frame = frameOf(el);
  return frame ? showFrame(frame, shown, from) : shown;
};

/** @type {(frame: El, inner: Part, from: Point) => Promise<Part>} */
const showFrame = (frame, { box, clip, want, foot, zoom }, from) => show(frame, () => (
  { box: outOf(frame, box), clip: outOf(frame, clip), want: outOf(frame, want), foot: foot && outOf(frame, foot), zoom: zoom * zoomOf(frame) }), from);

/**
 * Shows the target, or else the page, from a point of it on. With `inner`, the target is the frame that this part is in.
 * Without a target or `fullPage`, nothing scrolls.
 * @type {(target: Target | undefined, args: {from: Point, fullPage?: boolean, inner?: Part}) => Promise<Part & {ref?: string}>}
 */
export const showPart = (target, { from, fullPage, inner }) => retrying(async () => {
  if ((from.x || from.y) && !staged.size) fail("document_navigation_invalidated", "the page navigated in the middle of the screenshot");
  const root = asElement(document.documentElement);
  /** @type {(box: Box) => Part} */
  const partOf = ({ left, top, right, bottom }) => {
    const box = { left, top, right, bottom };
    return { box, clip: box, want: { ...box, left: left + from.x, top: top + from.y }, zoom: 1 };
  };
  if (!target && fullPage) return show(root, () => partOf(pageBox()), from);
  if (!target) {
    stage(document);
    await settle(document);
    stage(document);
    return partOf(viewportOf(window));
  }
  const found = findOne(target);
  if (inner) return showFrame(found, inner, from);
  stage(found.ownerDocument); // It may be fading in.
  const el = requireEnabled(found, true);
  return { ...(await show(el, () => partOf(boxOf(el)), from)), ref: refOf(found) };
});

/** Names the frame of another origin that has the focus, and so the caret. */
export const focusedFrame = () => {
  let el = focusedIn(document);
  while (el && el.contentDocument) el = focusedIn(el.contentDocument);
  return el && isFrame(el) ? refOf(el) : "";
};

/**
 * What shows of a box that lies where el does, in our own viewport.
 * @type {(el: El, box: Box) => Box}
 */
const onScreen = (el, box) => {
  const [frame, shown] = [frameOf(el), intersect(box, clipAround(el))];
  return frame ? onScreen(frame, outOf(frame, shown)) : shown;
};

/**
 * el's box, with whatever spills out of it.
 * @type {(el: El) => Box}
 */
const inkOf = (el) => {
  const content = el.ownerDocument.createRange();
  content.selectNodeContents(el);
  const boxes = [boxOf(el), ...(styleOf(el).overflow === "visible" ? content.getClientRects() : [])];
  return boxes.filter((box) => !isEmpty(box)).reduce(union, { left: 1e9, top: 1e9, right: -1e9, bottom: -1e9 });
};

/**
 * Where the visible matches are on the screen. With `inner`, the target is the frame that those boxes are in.
 * @type {(target: Target, args: {inner?: Box[]}) => Box[]}
 */
export const maskBoxes = (target, { inner }) => {
  try {
    return findAll(target).filter(isVisible).flatMap((el) => (inner ? inner.map((box) => outOf(el, box)) : [inkOf(el)]).map((box) => onScreen(el, box)))
      .filter((box) => !isEmpty(box));
  } catch (error) {
    if (/** @type {Failure} */ (error).code === "no_such_element") return []; // Its frame is not there.
    throw error;
  }
};
