// Waiting inside the page, which costs no round trips.

import { cache, fail, now, running } from "./state.js";

/** A sandboxed document runs no timers and no listeners, so nothing in it can be awaited. */
export const scriptless = () => matchMedia("(scripting: none)").matches;

/**
 * Waits, and ends the operation if a newer request has come meanwhile: nobody awaits this one any more.
 * @type {(millis: number, orFrame?: boolean) => Promise<void>}
 */
export const pause = async (millis, orFrame) => {
  const { serial } = running;
  await new Promise((resume) => {
    if (scriptless()) resume(0);
    setTimeout(resume, millis);
    if (AbortSignal.timeout) AbortSignal.timeout(Math.ceil(millis)).onabort = resume; // in case the page has stopped its timers
    if (orFrame) requestAnimationFrame(resume);
  });
  cache.clear();
  if (running.serial !== serial) fail("", "");
};

/** Resolves after the next frame, or soon in a tab that draws none. */
export const nextFrame = () => pause(100, true);

/**
 * Repeats attempt while it fails in a way that waiting may help.
 * @template T
 * @param {() => T | Promise<T>} attempt
 * @param {number} [until] is when the request must answer, unless given
 * @returns {Promise<T>}
 */
export const retrying = async (attempt, until = running.until) => {
  for (;;) {
    const began = now();
    try {
      cache.clear();
      return await attempt();
    } catch (error) {
      const ended = now();
      if (!(/** @type {Failure} */ (error).retry) || ended >= until || scriptless()) throw error;
      // On a large page, leave the page at least half of the time.
      await pause(Math.min(Math.max(50, ended - began), until - ended));
    }
  }
};

/**
 * Resolves once test holds, or after millis with false.
 * @type {(millis: number, test: () => unknown) => Promise<boolean>}
 */
export const eventually = (millis, test) => retrying(() => !!test() || fail("", "", true), now() + millis)
  .catch((/** @type {Failure} */ error) => (error.need ? Promise.reject(error) : false));
