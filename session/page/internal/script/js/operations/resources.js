// What a document itself remembers of its requests, for a browser that reports none.

/**
 * Returns the latest, and any earlier ones that failed, oldest first. Safari tells no status.
 * @type {(_: undefined, args: {latest: number}) => {url: string, status: number}[]}
 */
export const loadedResources = (_, { latest }) =>
  [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
    .map((entry) => ({ url: entry.name.slice(0, 2000), status: Reflect.get(entry, "responseStatus") || 0 }))
    .filter(({ url }) => /^http/.test(url) && !url.endsWith("/favicon.ico"))
    .filter(({ status }, i, all) => status >= 400 || i >= all.length - latest)
    .slice(-2 * latest);
