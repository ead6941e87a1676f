import { failureOf, get, route } from "./api.js";
import { badge, clockTime, element, failureNotice, fill, hint } from "./dom.js";

/**
 * @typedef {object} Usage
 * @property {boolean} supported
 * @property {number | null} [running]
 * @property {number | null} [allowed]
 * @property {number | null} [queued]
 * @property {string} [sampled_at]
 * @property {import("./api.js").Failure} [failure]
 */

/** The account's sessions, those of other clients included. @param {string} provider */
export function usageSection(provider) {
  let latestRequest = 0;
  const figures = element("div", {}, hint("Asking the provider…"));
  const problem = element("div", { role: "status" });
  const button = element("button", { type: "button", ariaLabel: `Refresh sessions of ${provider}`, onclick: refresh }, "Refresh");
  const node = element("div", { className: "body" }, element("h3", {}, "Sessions"), element("div", { className: "row" }, figures, button), problem);

  async function refresh() {
    const thisRequest = ++latestRequest;
    fill(button, "Refreshing…");
    /** @type {Usage} */
    const usage = await get(route`providers/${provider}/usage`).catch((error) => ({ supported: true, failure: failureOf(error) }));
    if (thisRequest !== latestRequest) return;
    fill(button, "Refresh");
    button.hidden = !usage.supported;
    fill(figures, ...describe(usage));
    fill(problem, usage.failure && !awaitsCredentials(usage) && failureNotice(usage.failure));
  }

  return {
    node,
    refresh,
    /** Drops the figures, which may be another account's. */
    invalidate() {
      fill(figures, hint("Asking the provider…"));
      refresh();
    },
  };
}

/** @param {Usage} usage */
const awaitsCredentials = (usage) => usage.failure?.code === "credential_missing" && !usage.sampled_at;

/** @param {Usage} usage */
function describe(usage) {
  if (!usage.supported) return [hint("This provider does not report the account's sessions.")];
  if (!usage.sampled_at) return [hint(awaitsCredentials(usage) ? "Shown once the credentials are ready." : "No figures yet.")];
  const counts = { Running: usage.running, Allowed: usage.allowed, Queued: usage.queued };
  return [
    element("dl", { className: usage.failure ? "figures stale" : "figures" },
      ...Object.entries(counts).map(([name, count]) => element("div", {}, element("dt", {}, name), element("dd", {}, String(count ?? "–"))))),
    hint(usage.failure && badge("Stale", "warn"), ` The whole account, at ${clockTime(usage.sampled_at)}`),
  ];
}
