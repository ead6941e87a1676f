// Navigation.

import { now } from "../lib/base.js";

export const loadStatus = () => {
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
