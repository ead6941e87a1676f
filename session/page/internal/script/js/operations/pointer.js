// Aiming a pointer, and confirming any input.

import { aimAt, eventually, fail, findOne, retrying, stopWatch, watches } from "../lib/index.js";

/**
 * Waits until the target can be used, and watches for so many clicks; with none, for a move.
 * @type {(target: Target, args: {clicks: number}) => Promise<Aim>}
 */
export const aim = (target, { clicks }) => retrying(() => aimAt(findOne(target), clicks));

/**
 * Says what became of the input. Asked again, it says the same.
 * @type {() => Promise<Seen>}
 */
export const confirmInput = async () => {
  const watch = watches.current || fail("document_navigation_invalidated", "the page navigated");
  if (watch.seen.received === undefined) {
    if (!watch.blind) await eventually(2000, watch.settled);
    watch.judge();
  }
  const seen = stopWatch();
  return { ...seen, received: seen.received || (watch.blind && !seen.stray) };
};

/** Returns whether any input had reached its target. */
export const endWatch = () => !!stopWatch().heard;

/** @typedef {import("../lib/watch.js").Seen} Seen */
