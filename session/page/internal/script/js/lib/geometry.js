// Where things are on the screen, and what is at a point.

import { asElement, boxOf, closest, contains, frameOf, is, styleOf } from "./dom.js";
import { rare } from "./targets.js";
import { viewportOf } from "./view.js";

/** @type {(box: Box, view: Box) => Box} */
export const intersect = (box, view) => ({
  left: Math.max(box.left, view.left), top: Math.max(box.top, view.top),
  right: Math.min(box.right, view.right), bottom: Math.min(box.bottom, view.bottom),
});

/** @type {(box: Box, across?: number, down?: number) => Point} */
export const pointIn = (box, across = 0.5, down = 0.5) =>
  ({ x: Math.floor(box.left + (box.right - box.left) * across), y: Math.floor(box.top + (box.bottom - box.top) * down) });

/** @type {(doc: Document, point: Point) => El | null} */
export const elementAt = (doc, { x, y }) => {
  let el = doc.elementFromPoint(x, y);
  for (let inner; el && el.shadowRoot && (inner = el.shadowRoot.elementFromPoint(x, y)) && inner !== el && el.shadowRoot.contains(inner);) el = inner;
  return asElement(el);
};

/**
 * Whether input on hit is input on el. Slotted text is hit as its host, and a
 * label passes clicks on unless they land on a link in it.
 * @type {(el: El, hit: El | null) => boolean}
 */
export const reaches = (el, hit) => {
  const taker = closest(hit, (up) => up === el || is(up, "label,a[href],button"));
  return contains(el, hit) || (!!taker && taker.control === el) ||
    (!!hit && hit === /** @type {ShadowRoot} */ (el.getRootNode()).host && !!el.querySelector("slot"));
};

/**
 * Changes whenever el's centre moves on the screen. A button that pulses stays in place.
 * @type {(el: El) => string}
 */
export const placeOf = (el) =>
  [boxOf(el), boxOf(frameOf(el) || el), viewportOf(window)].map((box) => [box.left + box.right, box.top + box.bottom].map(Math.round)).join();

/** @type {(frame: El, point: Point) => Point} */
export const outOfFrame = (frame, point) => {
  const { left, top, width } = boxOf(frame);
  const style = styleOf(frame);
  const { x, y } = closest(frame, (up) => /\d/.test(styleOf(up).transform + styleOf(up).rotate + styleOf(up).scale)) || Math.abs(width - frame.offsetWidth) > 1
    ? rare("frameMatrix")(frame).transformPoint(point)
    : { x: left + frame.clientLeft + parseFloat(style.paddingLeft) + point.x, y: top + frame.clientTop + parseFloat(style.paddingTop) + point.y };
  return { x: Math.round(x), y: Math.round(y) };
};
