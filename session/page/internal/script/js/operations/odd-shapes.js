// Geometry that few pages need. Sent when one does.

import { asElement, attribute, boxOf, closest, elementAt, is, isInline, isVisible, selectAll, styleOf } from "../lib/index.js";

export { holderOf } from "../lib/holder.js";

/**
 * The rectangle of what has no box: an area of an image, or a label that is drawn by its ::before.
 * @type {(el: El, surface: El) => Box[]}
 */
export const oddBoxes = (el, surface) => {
  if (el.localName === "area") {
    const image = boxOf(surface);
    const [x, y, radius, ...rest] = attribute(el, "coords").split(/[\s,]+/).filter(Boolean).map(Number);
    const numbers = /^circ/i.test(attribute(el, "shape")) ? [x - radius, y - radius, x + radius, y + radius] : [x, y, radius, ...rest];
    const [xs, ys] = [0, 1].map((axis) => numbers.filter((_, i) => i % 2 === axis));
    return [rest.length || radius ? { left: image.left + Math.min(...xs), top: image.top + Math.min(...ys), right: image.left + Math.max(...xs), bottom: image.top + Math.max(...ys) } : image];
  }
  const drawn = styleOf(surface, "::before");
  const base = boxOf(styleOf(surface).position === "static" ? asElement(surface.offsetParent || surface) : surface);
  const [left, top] = [base.left + parseFloat(drawn.left), base.top + parseFloat(drawn.top)];
  return [{ left, top, right: left + parseFloat(drawn.width), bottom: top + parseFloat(drawn.height) }];
};

/**
 * Whether el is drawn above the page, free of its ancestors' transforms.
 * @type {(el: El) => boolean}
 */
const isInTopLayer = (el) => [":modal", ":popover-open"].some((state) => CSS.supports(`selector(${state})`) && is(el, state));

/**
 * Maps the points of a frame's document to those of the document around it, whatever transforms and zoom lie on the frame.
 * @type {(frame: El) => DOMMatrix}
 */
export const frameMatrix = (frame) => {
  let linear = new DOMMatrix();
  closest(frame, (up) => {
    if (up !== frame && isInline(up, styleOf(up))) return false; // Transforms do nothing to it.
    const { transform, rotate = "", scale = "" } = styleOf(up);
    const [x, y = x] = scale.split(" ").map(parseFloat);
    linear = new DOMMatrix().rotate(/^\S+deg$/.test(rotate) ? parseFloat(rotate) : 0).scale(x || 1, y || 1).multiply(new DOMMatrix(transform)).multiply(linear);
    return isInTopLayer(up);
  });
  const { a, b, c, d } = linear;
  const { offsetWidth: width, offsetHeight: height } = frame;
  const box = boxOf(frame);
  const style = styleOf(frame);
  // The box gives what the styles do not: the zoom, and the place. An affine map keeps the centre at the centre.
  const zoom = box.width / (Math.abs(a) * width + Math.abs(c) * height);
  return new DOMMatrix([a, b, c, d, box.left + box.width / 2, box.top + box.height / 2]).scale(zoom)
    .translate(frame.clientLeft + parseFloat(style.paddingLeft) - width / 2, frame.clientTop + parseFloat(style.paddingTop) - height / 2);
};

/** @type {(area: El) => El | undefined} */
export const imageOf = (area) => selectAll(area.ownerDocument, "img[usemap]")
  .find((image) => attribute(image, "usemap") === "#" + asElement(area.closest("map") || area).name && isVisible(image));

/**
 * Firefox's hit test stops at the image, though its events go to the area.
 * @type {(doc: Document, point: Point) => El | null}
 */
export const areaAt = (doc, point) => {
  const hit = elementAt(doc, point);
  return (hit && hit.localName === "img" && selectAll(doc, "area").find((area) => {
    const [{ left, top, right, bottom }] = oddBoxes(area, hit);
    return imageOf(area) === hit && point.x >= left && point.x < right && point.y >= top && point.y < bottom;
  })) || hit;
};
