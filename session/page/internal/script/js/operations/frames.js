// Cross-origin frames, from the outside.

import { revealPoint } from "../lib/frame-point.js";
import {
  aimFrom, describe, fail, findOne, handOver, hitTest, nextFrame, outOfFrame, placeOf, requireEnabled, retrying, reveal, startWatch,
  traceOut, viewportOf,
} from "../lib/index.js";

const ALIGNMENTS = /** @type {const} */ (["nearest", "center", "end", "start"]);

/** @type {(target: Target, args: {reveal?: boolean}) => void} */
export const frameElement = (target, args) => {
  const frame = findOne(target);
  // A browser draws no frames in one that is out of sight, so nothing in it would hold still.
  if (args.reveal && !hitTest(frame, requireEnabled(frame)).hit) reveal(frame, "center");
  handOver(frame);
};

/**
 * Carries a point of the frame's document out to ours, and stops any press that lands on our document there instead.
 * @type {(target: Target, args: {at: Point}) => Promise<Aim & {transformed: boolean}>}
 */
export const aimThroughFrame = (target, { at }) => retrying(async () => {
  const frame = findOne(target);
  const trace = () => traceOut(frame, outOfFrame(frame, at));
  // The frame may be larger than the area that scrolls it, so that only one of its corners shows at a time.
  for (const inline of ALIGNMENTS) {
    for (const block of ALIGNMENTS) if (!trace().point) frame.scrollIntoView({ block, inline, behavior: "instant" });
  }
  if (!trace().point) revealPoint(frame, at);
  const before = placeOf(frame);
  await nextFrame();
  await nextFrame();
  if (placeOf(frame) !== before) fail("viewport_unstable", "the frame keeps moving", true);
  const { point, hit } = trace();
  if (!point) return hit ? fail("element_obscured", `the frame is covered by ${describe(hit)}; close that first`, true) : fail("element_not_visible", "the frame cannot be scrolled into view", true);
  // Nobody comes back to end this watch unless the click misses, so it guards only that point.
  const aimed = [point, outOfFrame(frame, at)];
  const aim = aimFrom(frame, point);
  let astray = false;
  const { seen } = startWatch(frame, "pointerdown touchstart mousedown pointerup touchend mouseup click dblclick", (event, stray) => {
    const { type, clientX, clientY } = /** @type {MouseEvent} */ (event);
    // What came to cover the frame may also have moved a zoomed page under the finger.
    const { left, top } = viewportOf(window);
    if (type === "pointerdown") astray = [...aimed, { x: aim.at.x + left, y: aim.at.y + top }].some(({ x, y }) => Math.hypot(clientX - x, clientY - y) < 20);
    if (!astray || !event.isTrusted || /submit|unload/.test(type)) return;
    seen.stray = seen.stray || stray || frame;
    if (event.cancelable) event.preventDefault();
    event.stopImmediatePropagation();
  });
  const [near, far] = [0, 100].map((step) => outOfFrame(frame, { x: step, y: step }));
  return { ...aim, transformed: far.x - near.x !== 100 || far.y - near.y !== 100 };
});
