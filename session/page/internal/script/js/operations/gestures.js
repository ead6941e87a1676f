// Before a drag or a pinch. confirmInput says what came of it.

import {
  aimAt, asElement, boxOf, closest, describe, elementAt, fail, findOne, frameOf, hitTest, intersect, is, isFrame, makeUsable, measureView,
  pointIn, requireEnabled, retrying, reveal, styleOf, viewportOf, watches, watchEvents, windowOf,
} from "../lib/index.js";

/**
 * Also listens for types, and has the watch report why() if that says anything.
 * @type {(el: El, types: string, hear: (event: Event) => void, why: () => string) => void}
 */
const alsoWatch = (el, types, hear, why) => {
  const watch = /** @type {import("../lib/watch.js").Watch} */ (watches.current);
  const { stop, judge, settled } = watch;
  /** @type {(method: "addEventListener" | "removeEventListener") => void} */
  const listen = (method) => types.split(" ").forEach((type) => windowOf(el)[method](type, hear, true));
  listen("addEventListener");
  watch.settled = () => settled() && (!watch.seen.heard || !why());
  watch.stop = () => {
    listen("removeEventListener");
    stop();
  };
  watch.judge = () => {
    judge();
    if (watch.seen.received && why()) Object.assign(watch.seen, { received: false, lost: why() });
  };
};

/**
 * `by` in the result is the way from the aim to the end of the drag.
 * @type {(target: Target, args: {to?: Target, by: Point}) => Promise<Aim & {by: Point}>}
 */
export const aimDrag = (target, { to, by }) => retrying(async () => {
  const el = findOne(target);
  const goal = to && requireEnabled(findOne(to), true);
  if (goal && !hitTest(goal, goal).point) reveal(goal, "nearest");
  // A slider is taken by its thumb, and not in the middle.
  const { width, height } = boxOf(el);
  const share = (+el.value - +(el.min || 0)) / (+(el.max || 100) - +(el.min || 0));
  const aim = await aimAt(el, 1, el.type === "range" ? { x: 8 + (width - 16) * (styleOf(el).direction === "rtl" ? 1 - share : share), y: height / 2 } : undefined, "pointerdown");
  const { left, top } = aim.view;
  if (goal) {
    const { point } = hitTest(goal, goal);
    if (!point) fail("element_not_visible", `${describe(goal)} is covered, or does not fit on the screen with it; drag by an offset`, true);
    else by = { x: point.x - left - aim.at.x, y: point.y - top - aim.at.y };
  }
  const end = { x: aim.at.x + by.x, y: aim.at.y + by.y };
  if (end.x < 0 || end.y < 0 || end.x >= aim.view.width || end.y >= aim.view.height) fail("invalid_input", "the drag would end outside the screen");
  /** @type {Record<string, boolean>} */
  const heard = {};
  alsoWatch(el, "pointermove touchmove pointercancel dragstart input", (event) => {
    if (event.type !== "pointermove" || /** @type {PointerEvent} */ (event).buttons) heard[event.type] = true;
  }, () => (heard.dragstart || heard.input ? "" : heard.pointercancel ? "the browser took it for a scroll" : heard.pointermove || heard.touchmove ? "" : "the pointer was not seen to move"));
  return { ...aim, by };
});

/** @type {(el: El | null) => void} */
const watchTwoFingers = (el) => {
  let fingers = 0;
  watchEvents(el, "touchstart");
  alsoWatch(el || asElement(document.documentElement), "touchmove", (event) => (fingers = Math.max(fingers, /** @type {TouchEvent} */ (event).touches.length)),
    () => (fingers > 1 ? "" : "the page did not see two fingers move"));
};

/** How far from its centre a finger may be taken to mean a control, in pixels. */
const FINGER = 16;

/**
 * The middle of box or else one side of it, where a swipe begins clear of controls: a carousel ignores one that begins on its arrow.
 * @type {(box: Box, from: Point) => Box}
 */
const laneOf = (box, from) => {
  const { x, y } = pointIn(box);
  const lanes = from.y === 0.5 ? [box, { ...box, bottom: y }, { ...box, top: y }] : [box, { ...box, right: x }, { ...box, left: x }];
  return lanes.find((lane) => {
    const start = pointIn(lane, from.x, from.y);
    const near = [-FINGER, 0, FINGER].flatMap((dx) => [-FINGER, 0, FINGER].map((dy) => elementAt(document, { x: start.x + dx, y: start.y + dy })));
    return !near.some((hit) => closest(hit, (up) => is(up, "button,input,select,textarea,[role=button]")));
  }) || box;
};

/**
 * The part of the visual viewport that a swipe or a pinch may cross. A swipe begins at the shares `from` of its width and height.
 * @type {(target: Target | undefined, args: {pinch?: boolean, from?: Point}) => Promise<Box & {view: View}>}
 */
export const gestureArea = (target, { pinch, from }) => retrying(async () => {
  const surface = target ? (await makeUsable(findOne(target), true)).surface : null;
  const view = viewportOf(window);
  const whole = surface ? intersect(boxOf(frameOf(surface) || surface), view) : view;
  const box = from && surface ? laneOf(whole, from) : whole;
  const under = elementAt(document, pointIn(box));
  if (pinch) watchTwoFingers(surface);
  else watchEvents(surface, "touchstart pointerdown").blind = !!under && isFrame(under);
  return { view: measureView(), left: box.left - view.left, top: box.top - view.top, right: box.right - view.left, bottom: box.bottom - view.top };
});
