import { failureOf, get, route } from "./api.js";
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

/** @type {AbortSignal} */
let viewOpen;
let cards = new AbortController();
/** @type {Map<string, {definition: string, node: HTMLElement, watch: (signal: AbortSignal) => void}>} */
let shown = new Map();

/** @param {AbortSignal} signal ends when the view is left */
export function watchProviders(signal) {
  viewOpen = signal;
  signal.addEventListener("abort", () => cards.abort());
  refreshProviders();
}

export async function refreshProviders() {
  try {
    /** @type {{config_path?: string, profile_path?: string, providers: Provider[]}} */
    const { config_path, profile_path, providers } = await get(route`providers`);
    fill(byId("config-path"), config_path ? `Configured in ${config_path}` : "This host has no configuration file, so changes last until it exits.");
    fill(byId("profile-path"), profile_path);
    byId("default-profile").hidden = !profile_path;
    show(providers);
  } catch (error) {
    byId("providers").replaceChildren(failureNotice(failureOf(error)));
  }
}

/** A card stays while its provider is unchanged, so that a half-entered credential survives a visit to another window. @param {Provider[]} providers */
function show(providers) {
  shown = new Map(providers.map((provider) => {
    const kept = shown.get(provider.name);
    return [provider.name, kept?.definition === JSON.stringify(provider) ? kept : card(provider)];
  }));
  const nodes = providers.length ? [...shown.values()].map(({ node }) => node) : [noProviders()];
  const list = byId("providers");
  if (nodes.length !== list.children.length || nodes.some((node, index) => node !== list.children[index])) list.replaceChildren(...nodes);
  cards.abort();
  cards = new AbortController();
  if (!viewOpen.aborted) shown.forEach(({ watch }) => watch(cards.signal));
}

const noProviders = () => element("div", { className: "card empty" },
  element("h2", {}, "No provider is configured"),
  element("p", {}, "Import a profile below, or write a configuration and restart the host:"),
  element("pre", {}, "horizon-browser init"));

/** @param {Provider} provider */
function card(provider) {
  const usage = usageSection(provider.name);
  const credentials = credentialsSection(provider.name, usage.invalidate);
  const node = element("section", { className: "card", ariaLabel: provider.name },
    element("header", {}, element("div", {},
      element("h2", {}, provider.name, badge(provider.adapter, "plain"), provider.local_grid && badge("Local grid, plain HTTP", "warn")),
      hint(provider.endpoints.join(" · ")))),
    usage.node, credentials.node, targetsSection(provider));
  /** @param {AbortSignal} signal */
  const watch = (signal) => {
    usage.watch(signal);
    credentials.refresh();
  };
  return { definition: JSON.stringify(provider), node, watch };
}

/** @param {number} seconds */
const duration = (seconds) => (seconds % 60 ? `${seconds} s` : `${seconds / 60} min`);

/** @param {Provider} provider */
function targetsSection({ targets, limits }) {
  const rows = targets.map((target) => [
    element("code", {}, target.name),
    target.device.model ?? "Any",
    `${target.platform} ${target.device.os_version ?? ""}`,
    target.browser,
    [words(target.device.kind), target.orientation].filter(Boolean).join(", "),
  ]);
  return element("div", { className: "body" },
    element("h3", {}, "Targets"),
    rows.length ? table(["Name", "Device", "System", "Browser", "Requires"], rows) : hint("No target uses this provider."),
    hint(limits.max_sessions ? `At most ${limits.max_sessions} at a time. ` : "The provider decides how many run at a time. ",
      `A device is released after ${duration(limits.idle_release_seconds)} idle, or ${duration(limits.max_session_seconds)} in all.`));
}
