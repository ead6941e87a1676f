import { failureOf, get, repeat, route, send } from "./api.js";
import { badge, byId, capitalized, confirmed, dateAndTime, element, failureNotice, fill, hint, table, words } from "./dom.js";

/**
 * @typedef {object} Allocation
 * @property {string} reference
 * @property {string} provider
 * @property {string} [target]
 * @property {string} [owner]
 * @property {string} status
 * @property {string} message
 * @property {boolean} orphaned
 * @property {string} [created]
 *
 * @typedef {"reconcile" | "release" | "forget"} Operation
 */

/** @type {Set<string>} */
const pending = new Set();

/** @param {AbortSignal} signal */
export const watchAllocations = (signal) => repeat(2000, signal, refresh);

async function refresh() {
  try {
    /** @type {Allocation[]} */
    const allocations = await get(route`allocations`);
    fill(byId("allocations"), allocations.length
      ? table(["Target", "Owner", "Started", "Status", ""], allocations.toReversed().sort((a, b) => rank(a) - rank(b)).map(row))
      : hint("No device has been allocated."));
  } catch (error) {
    fill(byId("allocations"), failureNotice(failureOf(error)));
  }
}

/** What needs attention comes first. @param {Allocation} allocation */
const rank = ({ status }) => ["in_use", "released"].indexOf(status);

/** Only once asking the provider has failed. @param {Allocation} allocation */
const mayForget = ({ status }) => !["in_use", "released", "unresolved", "reconciling", "active"].includes(status);

/** @param {Allocation} allocation */
function row(allocation) {
  const { reference, provider, target, owner, status, message, orphaned, created } = allocation;
  const unresolved = rank(allocation) < 0;
  const tone = status === "in_use" ? "good" : "plain";
  return [
    element("div", {}, target, hint(provider), hint(element("code", {}, reference))),
    element("div", {}, owner, orphaned && hint("Its process has ended")),
    created && dateAndTime(created),
    element("div", {}, badge(words(status), unresolved ? "warn" : tone), unresolved && hint(capitalized(message)),
      // The command cannot reach an allocation that a live host holds.
      orphaned && mayForget(allocation) && hint(element("code", {}, `horizon-browser allocations forget ${reference}`))),
    unresolved && (pending.has(reference)
      ? hint("Asking the provider…")
      : element("span", { className: "actions" }, button("reconcile", reference), button("release", reference), mayForget(allocation) && button("forget", reference))),
  ];
}

/** @param {Operation} operation @param {string} reference */
function button(operation, reference) {
  const label = capitalized(operation);
  return element("button", { id: `${operation}-${reference}`, type: "button", ariaLabel: `${label} ${reference}`, onclick: () => ask(operation, reference) }, label);
}

/** @param {Operation} operation @param {string} reference */
async function ask(operation, reference) {
  if (pending.has(reference)) return;
  const warning = `Its slot is freed, and nothing is sent to the provider. First check on the provider's dashboard that the session named ${reference} has ended.`;
  if (operation === "forget" && !await confirmed("Forget this allocation?", warning, "Forget allocation")) return;
  pending.add(reference);
  const outcome = byId("allocation-outcome");
  fill(outcome);
  byId("allocations").focus({ preventScroll: true }); // The button is about to go.
  refresh();
  try {
    const response = await send("POST", route`allocations/${reference}/${operation}`);
    /** @type {Pick<Allocation, "status" | "message">} */
    const { status, message } = operation === "forget"
      ? { status: "forgotten", message: "Forgotten. If its session is still running, only the provider will end it." }
      : await response.json();
    fill(outcome, element("p", { className: `notice ${status === "released" ? "good" : "warn"}` }, capitalized(message), " ", element("code", {}, reference)));
  } catch (error) {
    fill(outcome, failureNotice(failureOf(error)));
  }
  pending.delete(reference);
  await refresh();
}
