// Before input: is the target usable, and where?

import { boxOf, closest, contains, frameOf, is, isAlive, isDisabled, isField, isInline, renderedText, selectAll, styleOf, windowOf } from "./dom.js";
import { elementAt, intersect, outOfFrame, placeOf, pointIn, reaches } from "./geometry.js";
import { rememberSecret } from "./secrets.js";
import { cache, fail } from "./state.js";
import { describe, handOver, rare } from "./targets.js";
import { MAX_NAME } from "./text.js";
import { nextFrame } from "./time.js";
import { measureView, viewportOf } from "./view.js";
import { hasArea, isVisible, surfaceOf } from "./visible.js";
import { watchClicks, watchEvents } from "./watch.js";

/**
 * Whether hit is on a control that is only a part of el, like a card's Delete
 * button. One that has all of el's text is what el merely wraps.
 * @type {(el: El, hit: El | null) => boolean}
 */
const isOnPart = (el, hit) => {
  const part = closest(hit, (up) => up === el || is(up, "a[href],button,input,select,[role=button]"));
  return !!part && contains(el, part) && renderedText(part, MAX_NAME) !== renderedText(el, MAX_NAME);
};

/**
 * Carries a point of el's document out to ours, unless something else takes input there.
 * @type {(el: El, point: Point) => {point?: Point, hit: El | null}}
 */
export const traceOut = (el, point) => {
  const frame = frameOf(el);
  const { left, top, right, bottom } = viewportOf(window);
  // A zoomed page shows less than it hit-tests.
  if (!frame && (point.x < left || point.y < top || point.x >= right || point.y >= bottom)) return { hit: null };
  const hit = (el.localName === "area" ? rare("areaAt") : elementAt)(el.ownerDocument, point);
  if (!reaches(el, hit)) return { hit };
  const outer = frame ? traceOut(frame, outOfFrame(frame, point)) : { point, hit };
  return outer.point ? { point: outer.point, hit } : outer;
};

/**
 * Finds a point of our document at which input reaches el, and what it hits there; or else what is in the way.
 * `at` is the caller's choice, from the corner of el's box.
 * @type {(el: El, surface: El, at?: Point) => {point?: Point, hit?: El | null}}
 */
export const hitTest = (el, surface, at) => {
  const { left, top } = boxOf(surface);
  if (at) return traceOut(el, { x: left + at.x, y: top + at.y });
  /** @type {ReturnType<typeof hitTest>} */
  let best = {};
  for (const rect of el.localName === "area" || !hasArea(surface) ? rare("oddBoxes")(el, surface) : Array.from(surface.getClientRects()).slice(0, 4)) {
    const box = intersect(rect, viewportOf(windowOf(el)));
    if (box.right <= box.left || box.bottom <= box.top) continue;
    for (const down of [0.5, 0.15, 0.85]) {
      for (const across of [0.5, 0.1, 0.9]) {
        const found = traceOut(el, pointIn(box, across, down));
        if (found.point && !isOnPart(el, found.hit)) return found;
        if (!best.hit || (found.point && !best.point)) best = found;
      }
    }
  }
  return best;
};

/** @type {(el: El, block: ScrollLogicalPosition) => void} */
export const reveal = (el, block) => {
  el.scrollIntoView({ block, inline: block === "center" ? block : "nearest", behavior: "instant" });
  cache.clear();
};

/**
 * Fails unless el is visible and enabled, and returns its surface.
 * @type {(el: El, evenDisabled?: boolean) => El}
 */
export const requireEnabled = (el, evenDisabled) => {
  const surface = surfaceOf(el) || fail("element_not_visible", describe(el) + " is not visible", true);
  if (!evenDisabled && isDisabled(el)) fail("element_disabled", describe(el) + " is disabled", true);
  // A link around floats, or with display: contents, has no box of its own.
  return (!hasArea(surface) && selectAll(surface, "*").find((inner) => hasArea(inner) && isVisible(inner))) || surface;
};

/**
 * Fails unless el is visible, enabled, still and uncovered. It scrolls only if it must.
 * @type {(el: El, evenDisabled?: boolean, at?: Point) => Promise<{surface: El, point: Point, hit: El}>}
 */
export const makeUsable = async (el, evenDisabled, at) => {
  if (!surfaceOf(el)) rare("revealFaded")(el);
  let surface = requireEnabled(el, evenDisabled);
  let found = hitTest(el, surface, at);
  if (!found.hit) {
    reveal(surface, "center");
    found = hitTest(el, surface, at);
  }
  if (!found.point) surface = rare("uncover")(el, surface, at);
  const before = placeOf(surface);
  await nextFrame();
  await nextFrame();
  if (!isAlive(el) || placeOf(surface) !== before) fail("viewport_unstable", describe(el) + " keeps moving", true);
  const { point, hit } = hitTest(el, surface, at);
  if (!point || !hit) return rare("failUnreached")(el, hit);
  if (!evenDisabled && closest(hit, (up) => is(up, ":disabled") || (up.shadowRoot && up.shadowRoot.querySelector(":disabled,[aria-disabled=true]")))) rare("refuseDisabledPart")(el, hit);
  return { surface, point, hit };
};

/**
 * Says how the driver reaches a point of our document, and hands over the element to aim from.
 * @type {(from: El, point: Point) => Aim}
 */
export const aimFrom = (from, point) => {
  const view = measureView();
  // Drivers count from the centre of what is in view of the first rectangle, so that must not be empty.
  // If that centre is cut off they scroll, and a finger does not follow.
  /** @type {(el: El) => Box} */
  const inView = (el) => intersect(el.getClientRects()[0] || boxOf(el), { left: 0, top: 0, right: innerWidth, bottom: innerHeight });
  const centre = pointIn(inView(handOver(closest(handOver(from), (up) => {
    const box = inView(up);
    return box.right > box.left && box.bottom > box.top && (!view.touch || contains(up, elementAt(document, pointIn(box))));
  }) || from)));
  return { at: { x: Math.round(point.x - view.left), y: Math.round(point.y - view.top) }, offset: { x: point.x - centre.x, y: point.y - centre.y }, view };
};

/**
 * Watches for so many clicks; with none, for a move.
 * @type {(el: El, clicks: number, at?: Point, until?: string) => Promise<Aim>}
 */
export const aimAt = async (el, clicks, at, until) => {
  const { surface, point, hit } = await makeUsable(el, !clicks, at);
  // The click may be on "show password".
  selectAll(/** @type {Document} */ (el.getRootNode()), "[type=password]").forEach(rememberSecret);
  // A phone moves a tap on a card to the button in it. A widget's own field is as good as the widget.
  if (clicks) watchClicks(el, clicks, (each) => !isField(each) && isOnPart(el, each) && !isOnPart(el, hit), until);
  else watchEvents(el, "mousemove mouseover", (each) => reaches(el, each));
  return aimFrom(el.localName === "area" || surface.contains(hit) && hasArea(surface) && !isInline(surface, styleOf(surface)) ? surface : hit, point);
};
