// Where things are on the screen, and what is at a point.

import { asElement, boxOf, closest, contains, frameOf, is, styleOf } from "./dom.js";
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
 * The modal dialog that makes the rest of doc inert. Its backdrop is in every corner.
 * @type {(doc: Document) => El | null}
 */
export const modalOf = (doc) =>
  closest(elementAt(doc, { x: 0, y: 0 }), (up) => is(up, "dialog") && CSS.supports("selector(:modal)") && is(up, ":modal"));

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

/**
 * Maps the points of a frame's document to those of the document around it, whatever transforms and zoom lie on the frame.
 * @type {(frame: El) => DOMMatrix}
 */
const matrixOf = (frame) => {
  let turn = new DOMMatrix();
  closest(frame, (up) => {
    const { transform, rotate = "", scale = "" } = styleOf(up);
    const [x, y = x] = scale.split(" ").map(parseFloat);
    turn = new DOMMatrix().rotate(/^\S+deg$/.test(rotate) ? parseFloat(rotate) : 0).scale(x || 1, y || 1).multiply(new DOMMatrix(transform)).multiply(turn);
  });
  const { a, b, c, d } = turn;
  const { offsetWidth: width, offsetHeight: height } = frame;
  const box = boxOf(frame);
  const style = styleOf(frame);
  // The box gives what the styles do not: the zoom, and the place. An affine map keeps the centre at the centre.
  const zoom = box.width / (Math.abs(a) * width + Math.abs(c) * height);
  return new DOMMatrix([a, b, c, d, box.left + box.width / 2, box.top + box.height / 2]).scale(zoom)
    .translate(frame.clientLeft + parseFloat(style.paddingLeft) - width / 2, frame.clientTop + parseFloat(style.paddingTop) - height / 2);
};

/** @type {(frame: El, point: Point) => Point} */
export const outOfFrame = (frame, point) => {
  const { x, y } = matrixOf(frame).transformPoint(point);
  return { x: Math.round(x), y: Math.round(y) };
};

/** @type {(frame: El, point: Point) => Point} */
export const intoFrame = (frame, point) => matrixOf(frame).inverse().transformPoint(point);
