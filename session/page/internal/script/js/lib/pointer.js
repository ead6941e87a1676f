// Before input: is the target usable, and where?

import { boxOf, closest, contains, frameOf, hasArea, is, isAlive, isDisabled, isInline, isToggle, isVisible, labelsOf, renderedText, selectAll, styleOf, surfaceOf, windowOf } from "./dom.js";
import { elementAt, intersect, outOfFrame, placeOf, pointIn, reaches } from "./geometry.js";
import { rememberSecret } from "./secrets.js";
import { fail } from "./state.js";
import { describe, handOver } from "./targets.js";
import { MAX_NAME } from "./text.js";
import { nextFrame } from "./time.js";
import { measureView, viewportOf } from "./view.js";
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
 * Finds a point, in the library's document, at which input reaches el; or what is in the way.
 * @type {(el: El, surface: El) => {point?: Point, central?: boolean, cover?: El | null}}
 */
export const hitTest = (el, surface) => {
  /** @type {El | null | undefined} */
  let cover;
  let central = true;
  /** @type {boolean | undefined} */
  let onPart;
  /** @type {ReturnType<typeof hitTest> | undefined} */
  let lastResort;
  /** @type {(box: Box, across: number, down: number) => Point | undefined} */
  const attempt = (box, across, down) => {
    let point = pointIn(box, across, down);
    for (let inner = el; ;) {
      const hit = elementAt(inner.ownerDocument, point);
      if (!reaches(inner, hit)) return void (cover = cover || hit);
      if (inner === el) onPart = isOnPart(el, hit);
      const frame = frameOf(inner);
      if (!frame) return point;
      point = outOfFrame(frame, point);
      inner = frame;
    }
  };
  for (const rect of Array.from(surface.getClientRects()).slice(0, 4)) {
    const box = intersect(rect, viewportOf(windowOf(el)));
    if (box.right <= box.left || box.bottom <= box.top) continue;
    for (const down of [0.5, 0.15, 0.85]) {
      for (const across of [0.5, 0.1, 0.9]) {
        const point = attempt(box, across, down);
        if (point && !onPart) return { point, central };
        lastResort = lastResort || (point && { point, central });
        central = false;
      }
    }
  }
  return lastResort || { cover };
};

/** @type {(el: El, block: ScrollLogicalPosition) => void} */
export const reveal = (el, block) => el.scrollIntoView({ block, inline: block === "center" ? block : "nearest", behavior: "instant" });

/**
 * Fails unless el is visible and enabled, and returns its surface.
 * @type {(el: El, evenDisabled?: boolean) => El}
 */
export const requireEnabled = (el, evenDisabled) => {
  // A link around floats, or with display: contents, has no box of its own.
  const content = !hasArea(el) && isInline(el, styleOf(el)) && selectAll(el, "*").find((inner) => hasArea(inner) && isVisible(inner));
  const surface = content || surfaceOf(el) || fail("element_not_visible", describe(el) + " is not visible", true);
  return evenDisabled || !isDisabled(el) ? surface : fail("element_disabled", describe(el) + " is disabled", true);
};

/**
 * Fails unless el is visible, enabled, still and uncovered, scrolling as needed.
 * @type {(el: El, evenDisabled?: boolean) => Promise<{surface: El, point: Point, central?: boolean}>}
 */
export const makeUsable = async (el, evenDisabled) => {
  // Some pages fade content in only once it has been scrolled to.
  if (!surfaceOf(el)) reveal(el, "center");
  const surface = requireEnabled(el, evenDisabled);
  /** @type {(from: El) => ReturnType<typeof hitTest>} */
  const search = (from) => {
    let hit = hitTest(el, from);
    // A sticky bar covers one position but rarely all three.
    for (const block of /** @type {const} */ (["center", "end", "start"])) {
      if (hit.central || (hit.point && block !== "center")) break;
      reveal(from, block);
      hit = hitTest(el, from);
    }
    return hit;
  };
  const label = isToggle(el) && labelsOf(el).find(isVisible);
  const used = search(surface).point || !label ? surface : (search(label), label);
  const before = placeOf(used);
  await nextFrame();
  await nextFrame();
  if (!isAlive(el) || placeOf(used) !== before) fail("viewport_unstable", describe(el) + " keeps moving", true);
  const { point, central, cover } = hitTest(el, used);
  if (point) return { surface: used, point, central };
  return cover
    ? fail("element_obscured", `${describe(el)} is covered by ${describe(cover)}; close that first`, true)
    : fail("element_not_visible", describe(el) + " cannot be scrolled into view", true);
};

/**
 * The rectangle whose centre drivers take for el's.
 * @type {(el: El) => Box}
 */
const firstBoxOf = (el) => Array.from(el.getClientRects()).find((rect) => rect.width && rect.height) || boxOf(el);

/** @type {(el: El, clicks: number) => Promise<Aim>} */
export const aimAt = async (el, clicks) => {
  const { surface, point, central } = await makeUsable(el, !clicks);
  // Element Click takes slotted content for something in the way, and WebKit cannot aim
  // from the empty rectangle that starts an inline element around a block. Both get the content.
  const { width, height } = surface.getClientRects()[0];
  const hit = elementAt(el.ownerDocument, pointIn(firstBoxOf(surface)));
  const origin = handOver(hit && !(surface.contains(hit) && width && height) && reaches(el, hit) ? hit : surface);
  const view = viewportOf(window);
  const centre = pointIn(intersect(firstBoxOf(origin), { left: 0, top: 0, right: innerWidth, bottom: innerHeight }));
  rememberSecrets(el);
  if (clicks) watchClicks(el, clicks);
  else watchEvents(el, "mousemove mouseover", (hit) => reaches(el, hit));
  return {
    central,
    at: { x: Math.round(point.x - view.left), y: Math.round(point.y - view.top) },
    offset: { x: point.x - centre.x, y: point.y - centre.y },
    view: measureView(),
  };
};

/**
 * The click may be on "show password".
 * @type {(el: El) => void}
 */
const rememberSecrets = (el) => selectAll(/** @type {Document} */ (el.getRootNode()), "[type=password]").forEach(rememberSecret);
