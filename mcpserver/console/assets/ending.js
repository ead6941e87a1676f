// The host's last word, which a poll would miss.

import { pause, request, route } from "./api.js";

/**
 * @typedef {object} Ending
 * @property {import("./panels.js").Panel[]} panels
 * @property {Record<string, import("./details.js").AuditRow[]>} audits
 * @property {import("./jobs.js").Job[]} jobs
 */

const running = new AbortController();

/** Ends when the host has said that it exits. */
export const hostRuns = running.signal;

/** @returns {Promise<Ending>} */
export function awaitEnding() {
  // A browser opens only six connections to a host, so one tab waits for all.
  const tabs = new BroadcastChannel(location.pathname);
  return new Promise((resolve) => {
    /** @param {Ending} ending */
    const end = (ending) => {
      running.abort();
      resolve(ending);
    };
    tabs.onmessage = ({ data }) => end(data);
    navigator.locks.request(location.pathname, async () => {
      while (!hostRuns.aborted) {
        try {
          const response = await request(route`ending`);
          if (response.status === 204) continue;
          const ending = await response.json();
          tabs.postMessage(ending);
          end(ending);
        } catch {
          await pause(2000, hostRuns); // The list of panels reports a lost host.
        }
      }
    });
  });
}
