// Aiming a pointer, and confirming any input.

import { aimAt, describe, eventually, fail, findOne, now, rare, retrying, running, stopWatch, surfaceOf, watches } from "../../lib/index.js";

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

/** @type {Omit<Seen, "stray"> & {stray?: string, input?: number}} */
let verdict = {};

/**
 * Says what became of the input of that number. Asked again, it says the same, though the next one's watch may have begun.
 * @type {(_: undefined, input: number) => Promise<typeof verdict>}
 */
export const confirmInput = async (_, input) => {
  if (verdict.input !== input) {
    const watch = watches.current || fail("document_navigation_invalidated", "the page navigated");
    if (!watch.blind) await eventually(2000, watch.settled);
    watch.judge();
    const seen = stopWatch();
    verdict = { ...seen, input, stray: seen.stray && describe(seen.stray), received: seen.received || (watch.blind && !seen.stray) };
    const { leaving } = watches;
    running.unsure = !verdict.received || seen.opensTab || (leaving && leaving.seen === seen && !leaving.event.defaultPrevented);
  }
  return verdict;
};

/** Returns whether any input had reached its target. */
export const endWatch = () => !!stopWatch().heard;

/** @typedef {import("../../lib/watch.js").Seen} Seen */
