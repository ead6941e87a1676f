// When something is in the way of a pointer. Sent when that first happens.

import {
  asElement, boxOf, closest, contains, describe, elementAt, fail, findOne, focusedIn, frameOf, hitTest, is, isAlive, isAt, isDisabled,
  isToggle, isVisible, kindOf, labelsOf, measureView, now, outOfFrame, placeOf, pointIn, reaches, refOf, renderedText, reveal, selectAll, styleOf,
  surfaceOf, traceOut, windowOf,
} from "../lib/index.js";
import { keyTaker } from "../lib/focus.js";
import { revealPoint } from "../lib/frame-point.js";

/**
 * What hit is a part of that stays put while surface scrolls.
 * @type {(surface: El, hit?: El | null) => El | null}
 */
const barOver = (surface, hit) => closest(hit || null, (up) => /fixed|sticky/.test(styleOf(up).position) && !contains(up, surface));

/**
 * Whether scrolling can bring surface out from under hit: it is cut off by its scrolling area, or behind a bar that stays put.
 * @type {(surface: El, hit?: El | null) => unknown}
 */
const scrollingHelps = (surface, hit) => {
  const { x, y } = pointIn(boxOf(surface));
  const bar = barOver(surface, hit);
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
    // Scrolling to what is fixed in a frame stops at that frame.
    for (let frame = frameOf(each), point = pointIn(boxOf(each)); frame && !found.hit; point = outOfFrame(frame, point), frame = frameOf(frame)) {
      revealPoint(frame, point);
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

/** @type {(el: El, hit?: El | null) => never} */
export const failUnreached = (el, hit) => (hit ? fail("element_obscured", `${describe(el)} is covered by ${describe(hit)}; close that first`, true)
  : fail("element_not_visible", describe(el) + " cannot be scrolled into view", true));

/**
 * Some pages fade content in only once it has been scrolled to.
 * @type {(el: El) => void}
 */
export const revealFaded = (el) => {
  const { left, right, top, bottom } = boxOf(el);
  if (right > 0 && left < innerWidth && (top > innerHeight || bottom < 0)) reveal(el, "center");
};

/**
 * If el has stayed hidden since `began`, ends the operation so that a mouse is moved onto what is around it, unless that is `hovered`.
 * @type {(el: El, hovered: string, began: number) => void}
 */
export const askForHover = (el, hovered, began) => {
  const around = now() - began > 150 && !measureView().touch && closest(el, isVisible);
  if (around && !is(around, "html,body") && refOf(around) !== hovered) throw { code: "element_not_visible", hover: refOf(around) };
};

/**
 * Fails if hit is on a disabled control inside el. A component's button is hit as its host when it shows slotted text.
 * @type {(el: El, hit: El) => void}
 */
export const refuseDisabledPart = (el, hit) => {
  const controls = hit.shadowRoot ? selectAll(hit.shadowRoot, "button,input") : [];
  if (closest(hit, (up) => up === el || is(up, ":disabled")) !== closest(hit, (up) => up === el) || (controls.length && controls.every(isDisabled))) {
    fail("element_disabled", describe(el) + " is disabled", true);
  }
};

/**
 * Why a press became no click, or "" if that is the widget's way: it acted on the press.
 * `place` and `text` are el's from before.
 * @type {(el: El, press: import("../lib/watch.js").Press, place: string, text: string) => string}
 */
export const lossOf = (el, press, place, text) => {
  if (el.localName === "select" || press.fingers.some((touch) => touch.defaultPrevented)) return "";
  if (isAlive(el) && isVisible(el) && placeOf(el) !== place) return "the element moved away before the click";
  const [letGoOn, placeThen] = press.release || [];
  const covered = placeThen === place && !!letGoOn && !reaches(el, letGoOn) && !contains(letGoOn, el);
  // A field acts on the focus, and its calendar or list may slide out over it.
  if (covered && kindOf(el) === "text" && focusedIn(el.ownerDocument) === el) return "";
  /** @type {(each: El) => boolean} */
  const isAlike = (each) => each.localName === el.localName && renderedText(each, 80) === text;
  // If it is there again by now, what counts is that it had gone when the mouse was let go.
  const remains = isAt(el, press.at) ? !covered && placeThen !== false : closest(elementAt(el.ownerDocument, press.at), (up) => isAlike(asElement(up.control || up)));
  return press.outlived || remains ? "the press became no click, as the element was redrawn, disabled or covered" : "";
};

/** How far from a tap a phone looks for what was meant, in points. */
const FINGER = 20;

/**
 * A phone moves a tap on something small to a larger neighbour whose bounding box is near. So this scrolls to where the most of
 * the target shows, and the least of any bar. If one is still near, it returns the farthest point from it, from the target's corner.
 * @type {(target: Target) => {at?: Point}}
 */
export const moveIntoTheOpen = (target) => {
  const el = findOne(target);
  const surface = surfaceOf(el) || el;
  const margin = FINGER / measureView().scale;
  const shares = [0.5, 0.3, 0.7, 0.1, 0.9];
  /** @type {(box: Box) => Point[]} */
  const grid = (box) => shares.flatMap((across) => shares.map((down) => pointIn(box, across, down)));
  const survey = () => {
    const { left, top, right, bottom } = surface.getClientRects()[0] || boxOf(surface);
    return {
      open: grid({ left, top, right, bottom }).filter((point) => traceOut(el, point).point),
      bars: grid({ left: left - margin, top: top - margin, right: right + margin, bottom: bottom + margin })
        .flatMap((point) => barOver(surface, elementAt(el.ownerDocument, point)) || []),
    };
  };
  const faults = () => {
    const { open, bars } = survey();
    return 2 * (shares.length ** 2 - open.length) + bars.length;
  };
  if (!faults()) return {};
  const blocks = /** @type {const} */ (["center", "end", "start"]);
  const counts = blocks.map((block) => (reveal(surface, block), faults()));
  reveal(surface, blocks[counts.indexOf(Math.min(...counts))]);

  const { open, bars } = survey();
  /** @type {(point: Point) => number} */
  const clearance = ({ x, y }) => Math.min(margin, ...bars.map(boxOf).map(({ left, top, right, bottom }) => Math.max(left - x, x - right, top - y, y - bottom)));
  const { hit } = hitTest(el, surface); // Another point may be on a control inside the target.
  const [best] = open.filter((point) => traceOut(el, point).hit === hit).sort((a, b) => clearance(b) - clearance(a));
  return best && bars.length ? { at: { x: best.x - boxOf(surface).left, y: best.y - boxOf(surface).top } } : {};
};
