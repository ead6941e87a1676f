// Aiming a pointer, and confirming any input.

import { aimAt, describe, eventually, fail, findOne, now, rare, retrying, stopWatch, surfaceOf, watches } from "../../lib/index.js";

/**
 * Waits until the target can be used. Unless `hovered` is left out, it names what a
 * mouse might have to be over first, other than that ref, if the target stays hidden.
 * @type {(target: Target, args: {clicks: number, at?: Point, until?: string, hovered?: string}) => Promise<Aim>}
 */
export const aim = (target, { clicks, at, until, hovered }) => {
  const began = now();
  return retrying(() => {
    const el = findOne(target);
    if (hovered !== undefined && !surfaceOf(el)) rare("askForHover")(el, hovered, began);
    return aimAt(el, clicks, at, until);
  });
};

/**
 * Says what became of the input. Asked again, it says the same.
 * @type {() => Promise<Omit<Seen, "stray"> & {stray?: string}>}
 */
export const confirmInput = async () => {
  const watch = watches.current || fail("document_navigation_invalidated", "the page navigated");
  if (watch.seen.received === undefined) {
    if (!watch.blind) await eventually(2000, watch.settled);
    watch.judge();
  }
  const seen = stopWatch();
  return { ...seen, stray: seen.stray && describe(seen.stray), received: seen.received || (watch.blind && !seen.stray) };
};

/** Returns whether any input had reached its target. */
export const endWatch = () => !!stopWatch().heard;

/** @typedef {import("../../lib/watch.js").Seen} Seen */
