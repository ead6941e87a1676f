// When something is in the way of a pointer. Sent when that first happens.

import {
  asElement, boxOf, closest, contains, elementAt, frameOf, hitTest, isAlive, isAt, isToggle, isVisible, labelsOf, measureView, placeOf,
  pointIn, renderedText, reveal, styleOf, windowOf,
} from "../lib/index.js";
import { keyTaker } from "../lib/focus.js";

/**
 * Whether scrolling can bring surface out from under hit: it is cut off by its scrolling area, or behind a bar that stays put.
 * @type {(surface: El, hit?: El | null) => unknown}
 */
const scrollingHelps = (surface, hit) => {
  const { x, y } = pointIn(boxOf(surface));
  const bar = closest(hit || null, (up) => /fixed|sticky/.test(styleOf(up).position) && !contains(up, surface));
  return bar ? boxOf(bar).height < 0.9 * windowOf(bar).innerHeight
    : !hit || frameOf(surface) || !surface.ownerDocument.elementsFromPoint(x, y).some((each) => each === surface || (each.shadowRoot && contains(asElement(each), surface)));
};

/**
 * Does what a person would to get at el, and returns the surface to use.
 * @type {(el: El, surface: El, at?: Point) => El}
 */
export const uncover = (el, surface, at) => {
  /** @type {(each: El) => unknown} */
  const canUse = (each) => {
    let found = hitTest(el, each, at);
    // A sticky bar covers one position but rarely all three.
    for (const block of /** @type {const} */ (["center", "end", "start"])) {
      if (found.point || !scrollingHelps(each, found.hit)) break;
      reveal(each, block);
      found = hitTest(el, each, at);
    }
    return found.point;
  };
  const usable = [surface, ...(isToggle(el) ? labelsOf(el).filter(isVisible) : [])].find(canUse);
  const typing = keyTaker();
  const { height, scale } = measureView();
  if (!usable && typing && typing !== el && height * scale < 0.8 * document.documentElement.clientHeight * Math.min(scale, 1)) typing.blur(); // closes the keyboard
  return usable || surface;
};

/**
 * Why a press became no click, or "" if that is the widget's way: it acted on the press.
 * `place` and `text` are el's from before.
 * @type {(el: El, press: import("../lib/watch.js").Press, place: string, text: string) => string}
 */
export const lossOf = (el, press, place, text) => {
  if (el.localName === "select" || press.touches.some((touch) => touch.defaultPrevented)) return "";
  if (isAlive(el) && isVisible(el) && placeOf(el) !== place) return "the element moved away before the click";
  const twin = closest(elementAt(el.ownerDocument, press.at), (up) => up.localName === el.localName && renderedText(up, 80) === text);
  return press.outlived || twin || isAt(el, press.at) ? "the press became no click, as the element was redrawn, disabled or covered" : "";
};
