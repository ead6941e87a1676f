// Navigation.

import { installed, now, running } from "../lib/base.js";

/**
 * The next step is for a loaded page that is not the document `before`, and is at most `within` milliseconds old.
 * @type {(_: undefined, args: {before: string, within: number}) => object}
 */
export const loadStatus = (_, { before, within }) => {
  running.unsure = before === installed.id || now() > within || document.readyState === "loading" || !/^(http|file)/.test(document.documentURI);
  const entry = /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType("navigation")[0]);
  return {
    uri: document.documentURI, ready: document.readyState, age: now(), parsed: !!entry && entry.domContentLoadedEventStart > 0,
    status: entry && Reflect.get(entry, "responseStatus"),
  };
};

/** @type {(_: undefined, args: {url: string}) => void} */
export const leave = (_, { url }) => void (location.href = url);

/** Does nothing but show which document is there. */
export const ping = () => {};
