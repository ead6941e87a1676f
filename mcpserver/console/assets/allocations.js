import { failureOf, get, repeat, route, send } from "./api.js";
import { badge, byId, capitalized, clockTime, element, failureNotice, fill, hint, table, words } from "./dom.js";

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

/** @param {Allocation} allocation */
function row(allocation) {
  const { reference, provider, target, owner, status, message, orphaned, created } = allocation;
  const unresolved = rank(allocation) < 0;
  const tone = status === "in_use" ? "good" : "plain";
  return [
    element("div", {}, target, hint(provider), hint(element("code", {}, reference))),
    element("div", {}, owner, orphaned && hint("Its process has ended")),
    created && clockTime(created),
    element("div", {}, badge(words(status), unresolved ? "warn" : tone), unresolved && hint(capitalized(message))),
    unresolved && (pending.has(reference)
      ? hint("Asking the provider…")
      : element("span", { className: "actions" }, button("reconcile", reference), button("release", reference))),
  ];
}

/** @param {"reconcile" | "release"} operation @param {string} reference */
function button(operation, reference) {
  const label = capitalized(operation);
  return element("button", { id: `${operation}-${reference}`, type: "button", ariaLabel: `${label} ${reference}`, onclick: () => ask(operation, reference) }, label);
}

/** @param {"reconcile" | "release"} operation @param {string} reference */
async function ask(operation, reference) {
  if (pending.has(reference)) return;
  pending.add(reference);
  const outcome = byId("allocation-outcome");
  fill(outcome);
  byId("allocations").focus({ preventScroll: true }); // The button is about to go.
  refresh();
  try {
    /** @type {Allocation} */
    const { status, message } = await (await send("POST", route`allocations/${reference}/${operation}`)).json();
    fill(outcome, element("p", { className: `notice ${status === "released" ? "good" : "warn"}` }, capitalized(message), " ", element("code", {}, reference)));
  } catch (error) {
    fill(outcome, failureNotice(failureOf(error)));
  }
  pending.delete(reference);
  await refresh();
}
