import { failureOf, get, route, send } from "./api.js";
import { badge, capitalized, confirmed, element, failureNotice, fill, hint, words } from "./dom.js";

/**
 * @typedef {{store: "session" | "environment" | "os_keychain", slot?: string}} Binding
 *
 * @typedef {object} Readiness
 * @property {string} provider
 * @property {string} origin
 * @property {string} name
 * @property {Binding} [binding] the one in use
 * @property {Binding} [saved] the file's
 * @property {boolean} [padded]
 * @property {"ready" | "missing" | "locked" | "unavailable"} state
 * @property {string} [advice]
 */

const tones = /** @type {const} */ ({ ready: "good", missing: "warn", locked: "warn", unavailable: "bad" });

/** @param {string} provider @param {() => void} onChange */
export function credentialsSection(provider, onChange) {
  const note = element("div", {}, hint("Checking the stores…"));
  const node = element("div", { className: "body" }, element("h3", {}, "Credentials"), note);
  /** @type {Map<string, ReturnType<typeof credentialRow>>} */
  const rows = new Map();
  let latestRequest = 0;
  let lastSeen = "";

  /** @param {boolean} edited says that a value may differ though its state does not */
  async function refresh(edited = false) {
    const thisRequest = ++latestRequest;
    if (edited) onChange();
    try {
      /** @type {Readiness[]} */
      const states = await get(route`providers/${provider}/credentials`);
      if (thisRequest !== latestRequest) return;
      if (!edited && lastSeen && lastSeen !== JSON.stringify(states)) onChange();
      lastSeen = JSON.stringify(states);
      show(states);
    } catch (error) {
      fill(note, failureNotice(failureOf(error)));
    }
  }

  /** @param {Readiness[]} states */
  function show(states) {
    fill(note, !states.length && hint("This provider needs none."));
    for (const [name, row] of rows) {
      if (!states.some((state) => state.name === name) && rows.delete(name)) row.node.remove();
    }
    for (const state of states) {
      const row = rows.get(state.name) ?? credentialRow(state, () => refresh(true));
      if (!rows.has(state.name)) node.append(row.node);
      rows.set(state.name, row);
      row.show(state);
    }
  }

  return { node, refresh };
}

/** Names the file's own source, if a value for this session overrides one. @param {Readiness} readiness */
function overridden({ binding, saved }) {
  if (!saved || saved.store === binding?.store) return undefined;
  return saved.store === "environment" ? `the variable ${saved.slot}` : `the keychain slot ${saved.slot}`;
}

/** @param {Readiness} readiness */
function whereKept(readiness) {
  const { binding, state, advice, padded } = readiness;
  if (!binding) return "Not set on this machine";
  if (binding.store === "environment") return `Environment variable ${binding.slot}${padded ? ", which has a space at an end" : ""}`;
  if (state === "locked" || state === "unavailable") return capitalized(advice ?? "");
  if (binding.store === "os_keychain") return state === "ready" ? `In the keychain slot ${binding.slot}` : "No value in the keychain";
  const source = overridden(readiness);
  return state === "ready" ? `In memory until the host exits${source ? `, in place of ${source}` : ""}` : "No value in this session";
}

/** @param {Readiness} current @param {() => Promise<void>} edited */
function credentialRow(current, edited) {
  const { provider, name, origin } = current;
  const url = route`providers/${provider}/credentials/${name}`;
  const label = `${name} of ${provider}`;
  const summary = element("div");
  const value = element("input", { type: "password", required: true, autocomplete: "off", ariaLabel: `Value for ${label}` });
  const store = element("select", { ariaLabel: `Store for ${label}` },
    element("option", { value: "session" }, "This session"),
    element("option", { value: "os_keychain", selected: current.binding?.store === "os_keychain" }, "Keychain"));
  const clear = element("button", { type: "button", className: "danger", ariaLabel: `Clear ${label}` }, "Clear");
  const problem = element("div", { role: "alert" });
  const save = element("button", { ariaLabel: `Save ${label}` }, "Save");
  const node = element("form", { className: "credential" }, summary, value, store, save, clear, problem);

  let busy = false;

  /** @param {HTMLButtonElement} button @param {string} doing @param {string} method @param {object} [body] */
  async function change(button, doing, method, body) {
    const label = button.textContent;
    setBusy(true);
    fill(button, doing);
    fill(problem);
    try {
      await send(method, url, body);
      value.value = "";
    } catch (error) {
      fill(problem, failureNotice(failureOf(error)));
    }
    await edited();
    fill(button, label);
    setBusy(false);
  }

  /** A keychain can take long, as when it asks to be unlocked. @param {boolean} now */
  function setBusy(now) {
    busy = value.readOnly = now;
    node.ariaBusy = String(now);
  }

  node.onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    if (store.value === "os_keychain" && current.saved?.store === "environment") {
      const effect = `The configuration file will no longer name the variable ${current.saved.slot}, for any program that reads it.`;
      if (!await confirmed(`Rebind ${name}?`, effect, "Rebind")) return;
    }
    await change(save, "Saving…", "PUT", { origin, store: store.value, value: value.value });
  };
  clear.onclick = async () => {
    const source = overridden(current);
    const effect = source
      ? `Only the value for this session is deleted. Any value in ${source} stays, and is used again.`
      : "The value is deleted. New sessions fail until you enter another.";
    if (!busy && await confirmed(`Clear ${name}?`, effect, "Clear value")) await change(clear, "Clearing…", "DELETE");
  };

  /** @param {Readiness} readiness */
  function show(readiness) {
    current = readiness;
    const ready = readiness.state === "ready";
    const state = readiness.padded ? badge("Check the value", "warn") : badge(words(readiness.state), tones[readiness.state]);
    fill(summary, element("div", {}, element("code", {}, name), " ", state), hint(whereKept(readiness)));
    value.placeholder = ready ? "Replace the value" : "Enter the value";
    clear.disabled = !ready || readiness.binding?.store === "environment";
  }

  return { node, show };
}
