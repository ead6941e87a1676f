import { get, repeat, route } from "./api.js";
import { credentialsSection } from "./credentials.js";
import { badge, byId, element, failureNotice, fill, hint, table, words } from "./dom.js";
import { usageSection } from "./usage.js";

/**
 * @typedef {object} Target
 * @property {string} name
 * @property {string} browser
 * @property {string} platform
 * @property {{kind: string, model?: string, os_version?: string}} device
 * @property {string} [orientation]
 *
 * @typedef {object} Provider
 * @property {string} name
 * @property {string} adapter
 * @property {string[]} endpoints
 * @property {boolean} local_grid
 * @property {{max_sessions?: number, idle_release_seconds: number, max_session_seconds: number}} limits
 * @property {Target[]} targets
 */

/** @typedef {{identity: string, node: HTMLElement, show: (provider: Provider) => void}} Card */

/** Ends when the cards go out of view. */
let cardsInView = AbortSignal.abort();
/** @type {Map<string, Card>} */
let cards = new Map();
let latestRequest = 0;

/** Follows the configuration file, whose problems show in every view. @param {AbortSignal} signal @param {boolean} withCards */
export function watchProviders(signal, withCards) {
  if (withCards) cardsInView = signal;
  repeat(3000, signal, refreshProviders);
}

export async function refreshProviders() {
  const thisRequest = ++latestRequest;
  /** @type {{config_path?: string, profile_path?: string, init_command?: string, problems?: import("./api.js").Failure[], providers: Provider[]} | undefined} */
  const config = await get(route`providers`).catch(() => undefined); // The list of panels reports a lost host.
  if (!config || thisRequest !== latestRequest) return;
  const { config_path, profile_path, init_command, problems = [], providers } = config;
  fill(byId("config-problems"), ...problems.map(problemNotice));
  fill(byId("config-path"), config_path ? `Configured in ${config_path}. Changes to it apply at once.` : "This host has no configuration file, so changes last until it exits.");
  fill(byId("profile-path"), profile_path);
  byId("default-profile").hidden = !profile_path;
  if (cardsInView.aborted) return;
  showCards(providers);
  if (!providers.length) fill(byId("providers"), !problems.length && noProviders(init_command));
}

/** @param {import("./api.js").Failure} problem */
function problemNotice(problem) {
  const notice = failureNotice(problem);
  notice.prepend(element("strong", {}, "Agents are refused remote devices until the configuration is corrected. No restart is needed."));
  return notice;
}

/** A card stays while its endpoints do, so that a half-entered credential survives, but never goes elsewhere. @param {Provider[]} providers */
function showCards(providers) {
  cards = new Map(providers.map((provider) => {
    const kept = cards.get(provider.name);
    return [provider.name, kept?.identity === identityOf(provider) ? kept : card(provider)];
  }));
  const nodes = [...cards.values()].map(({ node }) => node);
  const list = byId("providers");
  if (nodes.length && (nodes.length !== list.children.length || nodes.some((node, index) => node !== list.children[index]))) list.replaceChildren(...nodes);
  for (const provider of providers) cards.get(provider.name)?.show(provider);
}

/** @param {Provider} provider */
const identityOf = ({ adapter, endpoints }) => JSON.stringify([adapter, endpoints]);

/** @param {string | undefined} initCommand */
const noProviders = (initCommand) => element("div", { className: "card empty" },
  element("h2", {}, "No provider is configured"),
  element("p", {}, "Import a profile below, or ", initCommand ? "write a starter configuration:" : "copy this command's output into the configuration:"),
  element("pre", {}, initCommand ?? "horizon-browser init browserstack --print"),
  hint("The other starters are saucelabs, seleniumgrid and webdriver."));

/** @param {Provider} provider @returns {Card} */
function card(provider) {
  const usage = usageSection(provider.name);
  const credentials = credentialsSection(provider.name, usage.invalidate);
  const targets = element("div", { className: "body" });
  const node = element("section", { className: "card", ariaLabel: provider.name },
    element("header", {}, element("div", {},
      element("h2", {}, provider.name, badge(provider.adapter, "plain"), provider.local_grid && badge("Local grid, plain HTTP", "warn")),
      hint(provider.endpoints.join(" · ")))),
    usage.node, credentials.node, targets);
  let watched = AbortSignal.abort();
  /** @param {Provider} now */
  function show(now) {
    fill(targets, ...describeTargets(now));
    if (!watched.aborted) return;
    watched = cardsInView;
    repeat(30_000, watched, async () => void (node.isConnected && await usage.refresh()));
    repeat(3000, watched, async () => void (node.isConnected && await credentials.refresh()));
  }
  return { identity: identityOf(provider), node, show };
}

/** @param {number} seconds */
const duration = (seconds) => (seconds % 60 ? `${seconds} s` : `${seconds / 60} min`);

/** @param {Provider} provider */
function describeTargets({ targets, limits }) {
  const rows = targets.map((target) => [
    element("code", {}, target.name),
    target.device.model ?? "Any",
    `${target.platform} ${target.device.os_version ?? ""}`,
    target.browser,
    [words(target.device.kind), target.orientation].filter(Boolean).join(", "),
  ]);
  return [
    element("h3", {}, "Targets"),
    rows.length ? table(["Name", "Device", "System", "Browser", "Requires"], rows) : hint("No target uses this provider."),
    hint(limits.max_sessions ? `At most ${limits.max_sessions} at a time. ` : "The provider decides how many run at a time. ",
      `A device is released after ${duration(limits.idle_release_seconds)} idle, or ${duration(limits.max_session_seconds)} in all.`),
  ];
}
