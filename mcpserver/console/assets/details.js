import { get, route } from "./api.js";
import { badge, byId, capitalized, clockTime, element, fill, hint, minutes, words } from "./dom.js";
import { hostRuns } from "./ending.js";

/**
 * @typedef {object} AuditRow
 * @property {number} at_millis
 * @property {{type: string, name?: string}} actor
 * @property {string} status
 * @property {string} [code]
 * @property {Record<string, number>} [inputs] a run of the person's, by type
 * @property {{type: string, destination?: string, target?: string, orientation?: string, operation?: string, characters?: number}} action
 */

const supportTones = { supported: "good", unsupported: "plain", unverified: "warn" };
/** @type {Record<string, string | undefined>} */
const labels = {
  session_created: "Open", panel_close: "Close", panel_visibility: "Show or hide", wait_for_selector: "Wait",
  handoff_requested: "Handoff", handoff_done: "Hand back", dispatched: "Running", dom: "DOM", http_only_cookies: "HttpOnly cookies",
};
/** @type {Record<string, string>} */
const inputUnits = { tap: "tap", type: "character", press: "key", scroll: "scroll" };
/** @param {string} name */
const label = (name) => labels[name] ?? words(name);
let shownId = "";

/** @param {import("./panels.js").Panel} panel */
export function showDetails(panel) {
  shownId = panel.id;
  const facts = {
    "Device": panel.device ?? (!panel.target && "This machine"),
    "Browser": panel.state === "ready" && capitalized(panel.backend),
    "Stage": panel.state === "allocating" && `${words(panel.progress ?? "starting")}, ${minutes(panel.startup_seconds)}`,
    "Time left": panel.seconds_left !== undefined && `${minutes(panel.seconds_left)}${panel.idle_limit ? " if idle" : ""}`,
    "Owner": ownerOf(panel),
    "Opened by": panel.creator !== panel.owner && panel.creator,
    "Workspace": panel.workspace,
    "Panel": panel.id,
  };
  fill(byId("facts"), ...Object.entries(facts).flatMap(([name, value]) => (value ? [element("dt", {}, name), element("dd", {}, value)] : [])));

  byId("capabilities").hidden = !panel.support;
  fill(byId("support"), ...Object.entries(panel.support ?? {}).flatMap(([name, level]) => [
    element("dt", {}, label(name)),
    element("dd", { className: supportTones[level] }, words(level)),
  ]));
}

/** @param {import("./panels.js").Panel} panel */
function ownerOf({ state, owner, handoff, user_active }) {
  if (state === "ready" && (user_active || handoff?.by_user)) return "You";
  return handoff ? `${owner ?? "An agent"} (waiting)` : owner;
}

/** @param {string} id */
export async function refreshAudit(id) {
  /** @type {AuditRow[] | undefined} */
  const records = await get(route`panels/${id}/audit`).catch(() => undefined); // The list of panels reports a lost host.
  if (records && id === shownId && !hostRuns.aborted) showAudit(records);
}

/** @param {AuditRow[]} rows */
export const showAudit = (rows) => fill(byId("audit"), ...rows.map(auditItem));

/** @param {number} count @param {string} unit */
const counted = (count, unit) => `${count} ${unit}${count === 1 ? "" : "s"}`;

/** @param {AuditRow} row */
function auditItem({ at_millis, actor, status, code, action, inputs }) {
  const details = [
    actor.name ?? (actor.type === "user" ? "You" : "The host"),
    action.destination, action.target?.replace(/^(\w+):\d+$/, "by $1"), action.orientation, action.operation,
    !inputs && action.characters !== undefined && counted(action.characters, "character"),
    ...Object.entries(inputs ?? {}).map(([type, count]) => counted(count, inputUnits[type])),
    code,
  ];
  const underWay = status === "queued" || status === "dispatched";
  return element("li", {},
    element("div", { className: "row" },
      element("span", {}, inputs ? "Input" : label(action.type), " ", status !== "completed" && badge(label(status), underWay ? "busy" : "bad")),
      element("time", {}, clockTime(at_millis))),
    hint(details.filter(Boolean).join(" · ")));
}
