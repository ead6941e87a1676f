import { badge, byId, capitalized, element, fill, hint } from "./dom.js";

/**
 * @typedef {{id: string, tool: string, outcome?: "passed" | "failed" | "skipped"}} Step
 * @typedef {{name: string, target?: string, outcome: "running" | "passed" | "failed", error?: string, report?: string, steps: Step[]}} Job
 */

const tones = /** @type {const} */ ({ running: "busy", passed: "good", failed: "bad", skipped: "warn", waiting: "plain", "no result": "plain" });
let drawn = "";

/** @param {Job[]} jobs */
export function showJobs(jobs) {
  const now = JSON.stringify(jobs);
  if (now === drawn) return;
  drawn = now;
  const list = byId("jobs");
  list.hidden = !jobs.length;
  fill(list, ...jobs.map(card));
  for (const steps of list.querySelectorAll("ol")) {
    const current = steps.querySelector("li[aria-current]");
    if (current instanceof HTMLElement) steps.scrollTop = current.offsetTop - steps.clientHeight / 2;
  }
}

/** @param {Job} job */
function card({ name, target, outcome, error, report, steps }) {
  const current = steps.findIndex((step) => step.outcome !== "passed" && step.outcome !== "skipped");
  /** @param {Step} step @param {number} index */
  const item = (step, index) => {
    const pending = index === current ? "running" : "waiting";
    const state = step.outcome ?? (outcome === "running" && steps[current].outcome !== "failed" ? pending : "no result");
    return element("li", { title: step.tool, ariaCurrent: index === current ? "step" : null }, badge(capitalized(state), tones[state]), " ", step.id);
  };
  return element("section", { className: "job" },
    element("div", { className: "heading" },
      element("h2", {}, name, target && ` on ${target}`),
      badge(capitalized(outcome), tones[outcome]),
      hint(`${steps.filter((step) => step.outcome === "passed").length} of ${steps.length} steps passed`)),
    element("ol", { tabIndex: 0, ariaLabel: `Steps of ${name}` }, ...steps.map(item)),
    error && element("p", { className: "notice bad" }, capitalized(error)),
    report && hint("Report: ", element("code", {}, report)));
}
