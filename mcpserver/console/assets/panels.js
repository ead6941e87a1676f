import { failureOf, get, repeat, route, send } from "./api.js";
import { showControls } from "./controls.js";
import { refreshAudit, showAudit, showDetails } from "./details.js";
import { badge, byId, capitalized, confirmed, element, failureNotice, fill, hint, minutes, spinner, words } from "./dom.js";
import { hostRuns } from "./ending.js";
import { directInput, enqueue, reportProblem } from "./input.js";
import { showJobs } from "./jobs.js";
import { watchScreen } from "./screen.js";
import { stepIn } from "./steering.js";
import { offerTabs } from "./tabs.js";

/**
 * @typedef {object} Panel
 * @property {string} id
 * @property {"allocating" | "ready" | "closing" | "closed" | "failed"} state
 * @property {string} url
 * @property {string} title
 * @property {string} backend
 * @property {string} creator
 * @property {boolean} visible
 * @property {boolean} user_active
 * @property {number} startup_seconds
 * @property {string} [owner]
 * @property {string} [workspace]
 * @property {string} [target]
 * @property {string} [device]
 * @property {string} [progress]
 * @property {number} [seconds_left]
 * @property {boolean} [idle_limit]
 * @property {string} [orientation]
 * @property {boolean} [opened_tab]
 * @property {Record<string, "supported" | "unsupported" | "unverified">} [support]
 * @property {{reason: string, by_user: boolean}} [handoff]
 * @property {{text: string}} [dialog]
 * @property {import("./api.js").Failure} [failure]
 */

/** @type {Panel[] | undefined} */
let panels;
/** @type {Panel | undefined} */
let selected;
let wantedId = "";
let inView = false;
let latestRequest = 0;
let shownRequest = 0;
let waitingIds = "";
/** @type {import("./ending.js").Ending | undefined} */
let ending;

export function watchPanels() {
  repeat(1000, hostRuns, refresh);
}

/** @param {import("./ending.js").Ending} last */
export function showEnding(last) {
  ending = last;
  panels = last.panels;
  byId("offline").hidden = true;
  byId("ended").hidden = false;
  showJobs(last.jobs);
  render();
}

/** @param {string} id @param {boolean} visible */
export function selectPanel(id, visible) {
  wantedId = id || wantedId;
  inView = visible;
  render();
}

/** Resolves once this answer or a newer one is on show, so that a caller can focus what it reveals. */
async function refresh() {
  const thisRequest = ++latestRequest;
  try {
    const [answer, jobs] = await Promise.all([get(route`panels`), get(route`jobs`)]);
    if (thisRequest < shownRequest || ending) return;
    shownRequest = thisRequest;
    panels = answer;
    showJobs(jobs);
    byId("offline").hidden = true;
    render();
  } catch (error) {
    if (ending) return;
    fill(byId("offline"), failureOf(error).message);
    byId("offline").hidden = false;
  }
}

/** @param {Panel} panel */
const isOpen = (panel) => panel.state === "allocating" || panel.state === "ready";
/** @param {Panel} panel */
const needsPerson = (panel) => isOpen(panel) && panel.handoff?.by_user === false;
/** @param {Panel} panel */
const nameOf = (panel) => panel.target ?? capitalized(panel.backend);
/** @param {Panel} panel */
const rank = (panel) => [needsPerson(panel), isOpen(panel) && panel.visible, isOpen(panel), true].indexOf(true);
/** A working agent resets the idle limit all the time, so its warning comes later. @param {Panel} panel */
const endsSoon = ({ state, seconds_left = Infinity, idle_limit, handoff }) => state === "ready" && seconds_left <= (idle_limit && !handoff ? 20 : 60);

/** @param {Panel} panel */
function stateBadge(panel) {
  if (needsPerson(panel)) return badge("Needs you", "warn");
  if (isOpen(panel) && !panel.visible) return badge("Hidden", "plain");
  const tones = /** @type {const} */ ({ allocating: "busy", ready: "good", closing: "busy", closed: "plain", failed: "bad" });
  return badge(words(panel.state), tones[panel.state]);
}

function render() {
  if (!panels) return;
  const listed = panels.toReversed().sort((a, b) => rank(a) - rank(b));
  const previousId = selected?.id;
  if (!listed.some((panel) => panel.id === wantedId)) wantedId = "";
  selected = listed.find((panel) => panel.id === (wantedId || previousId)) ?? listed[0];
  // Until the person chooses a panel, the view moves on from one that closed, and from a failure to its retry.
  const superseded = selected?.state === "closed" || (selected?.state === "failed" && panels.indexOf(listed[0]) > panels.indexOf(selected));
  if (!wantedId && superseded && isOpen(listed[0])) selected = listed[0];
  if (selected?.id !== previousId) fill(byId("audit"));

  const waiting = listed.filter(needsPerson).length;
  document.title = waiting ? `(${waiting}) Horizon Browser` : "Horizon Browser";
  byId("waiting").hidden = !waiting;
  fill(byId("waiting"), `${waiting} waiting`);
  byId("panels-loading").hidden = true;
  byId("no-panels").hidden = Boolean(selected || ending);
  byId("workspace").hidden = !selected;
  fill(byId("panel-list"), ...listed.map(listItem));
  const nowWaiting = listed.filter(needsPerson).map(({ id }) => id).join();
  if (nowWaiting && nowWaiting !== waitingIds) byId("panel-list").parentElement?.scrollTo(0, 0);
  waitingIds = nowWaiting;

  const live = selected?.state === "ready" ? selected : undefined;
  watchScreen(live?.id, inView);
  directInput(live, refresh);
  showControls(live);
  offerTabs(live);
  if (!selected || !inView) return;
  showViewer(selected);
  showDetails(selected);
  if (ending) showAudit(ending.audits[selected.id] ?? []);
  else refreshAudit(selected.id);
}

/** @param {Panel} panel */
function listItem(panel) {
  return element("li", {},
    element("a", { id: `link-${panel.id}`, href: `#panels/${panel.id}`, ariaCurrent: String(panel === selected) },
      element("strong", {}, nameOf(panel)),
      element("p", { className: "agent" }, panel.owner ?? panel.creator),
      element("div", { className: "row" }, hint(panel.title || panel.url || panel.id), stateBadge(panel), endsSoon(panel) && badge("Ends soon", "bad"))));
}

/** @param {Panel} panel */
function showViewer(panel) {
  const ready = panel.state === "ready";
  fill(byId("panel-name"), nameOf(panel));
  fill(byId("panel-state"), stateBadge(panel));
  byId("take-over").hidden = !ready || Boolean(panel.handoff);
  byId("close").hidden = !isOpen(panel);
  byId("controls").hidden = !ready;
  byId("screen-help").hidden = !ready;

  byId("handoff").hidden = !ready || !panel.handoff;
  fill(byId("handoff-title"), panel.handoff?.by_user ? "You have control" : `${panel.owner ?? "An agent"} asks you to take over`);
  fill(byId("handoff-reason"), panel.handoff?.reason || "Agents wait until you hand back.");

  byId("expiry").hidden = !endsSoon(panel);
  byId("keep").hidden = !panel.idle_limit;
  fill(byId("expiry-title"), panel.idle_limit ? "This device is idle, and will be released." : "This session is about to reach its time limit, which cannot be extended.");
  fill(byId("expiry-time"), `${minutes(panel.seconds_left ?? 0)} left.`);
  fill(byId("outcome"), !ready && outcome(panel));
}

/** Stands in for the picture of a panel that has none. @param {Panel} panel */
function outcome(panel) {
  if (panel.failure) {
    const notice = failureNotice(panel.failure);
    if (panel.target && !ending) notice.append(element("a", { href: "#settings" }, "Check credentials and allocations"));
    return notice;
  }
  /** @param {import("./dom.js").Child[]} children */
  const message = (...children) => element("div", { className: "empty" }, ...children);
  /** @param {string} text */
  const title = (text) => element("h2", {}, text);
  const remote = Boolean(panel.target);
  if (panel.state === "allocating") {
    return message(spinner(), title(remote ? "Getting a device" : "Starting the browser"), remote && hint("A device cloud can take a minute, or more when it queues."));
  }
  if (panel.state === "closing") return message(spinner(), title(remote ? "Releasing the device" : "Closing the browser"));
  return message(element("span", { className: "phone-outline" }), title("This panel is closed"));
}

/** @param {Panel | undefined} panel @param {string} action */
async function act(panel, action) {
  if (!panel) return;
  wantedId = panel.id;
  try {
    await send("POST", route`panels/${panel.id}/${action}`);
  } catch (error) {
    reportProblem(error);
  }
  await refresh();
}

byId("take-over").onclick = async () => {
  await act(selected, "take-over");
  stepIn();
};
byId("hand-back").onclick = async () => {
  wantedId = selected?.id ?? "";
  if (!await enqueue({ kind: "hand_back" })) return; // It waits behind the keys, and is dropped if they are.
  await refresh();
  byId("take-over").focus();
};
byId("keep").onclick = () => act(selected, "keep");
byId("close").onclick = async () => {
  const panel = selected;
  if (!panel) return;
  const effect = panel.target ? "The device is released" : "The browser ends";
  if (await confirmed(`Close ${nameOf(panel)}?`, `${effect}, and any call that an agent has under way fails.`, "Close panel")) await act(panel, "close");
};
