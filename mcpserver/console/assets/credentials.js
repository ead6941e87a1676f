import { failureOf, get, route, send } from "./api.js";
import { badge, capitalized, confirmed, element, failureNotice, fill, hint, words } from "./dom.js";

/**
 * @typedef {object} Readiness
 * @property {string} provider
 * @property {string} origin
 * @property {string} name
 * @property {{store: "session" | "environment" | "os_keychain", slot?: string}} [binding]
 * @property {"ready" | "missing" | "locked" | "unavailable"} state
 * @property {string} [advice]
 */

const tones = /** @type {const} */ ({ ready: "good", missing: "warn", locked: "warn", unavailable: "bad" });

/** @param {string} provider @param {() => void} onEdit */
export function credentialsSection(provider, onEdit) {
  const note = element("div", {}, hint("Checking the stores…"));
  const node = element("div", { className: "body" }, element("h3", {}, "Credentials"), note);
  /** @type {Map<string, ReturnType<typeof credentialRow>>} */
  const rows = new Map();

  async function refresh() {
    try {
      /** @type {Readiness[]} */
      const states = await get(route`providers/${provider}/credentials`);
      fill(note, !states.length && hint("This provider needs none."));
      for (const state of states) {
        const row = rows.get(state.name) ?? credentialRow(state, edited);
        if (!rows.has(state.name)) node.append(row.node);
        rows.set(state.name, row);
        row.show(state);
      }
    } catch (error) {
      fill(note, failureNotice(failureOf(error)));
    }
  }

  function edited() {
    onEdit();
    return refresh();
  }

  return { node, refresh };
}

/** @param {Readiness} readiness */
function whereKept({ binding, state, advice }) {
  if (!binding) return "Not set on this machine";
  if (binding.store === "environment") return `Environment variable ${binding.slot}`;
  if (state === "locked" || state === "unavailable") return capitalized(advice ?? "");
  if (binding.store === "session") return state === "ready" ? "In memory until the host exits" : "No value in this session";
  return state === "ready" ? "In the keychain" : "No value in the keychain";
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

  /** @param {string} method @param {object} [body] */
  async function change(method, body) {
    fill(problem);
    try {
      await send(method, url, body);
      value.value = "";
      await edited();
    } catch (error) {
      fill(problem, failureNotice(failureOf(error)));
    }
  }

  node.onsubmit = async (event) => {
    event.preventDefault();
    const bound = current.binding;
    if (bound && bound.store !== store.value && (bound.store === "environment" || current.state !== "missing")) {
      const source = bound.store === "environment" ? `the variable ${bound.slot}` : "its present store";
      if (!await confirmed(`Rebind ${name}?`, `The configuration will no longer read it from ${source}.`, "Rebind")) return;
    }
    await change("PUT", { origin, store: store.value, value: value.value });
  };
  clear.onclick = async () => {
    if (await confirmed(`Clear ${name}?`, "The value is deleted. New sessions fail until you enter another.", "Clear value")) await change("DELETE");
  };

  /** @param {Readiness} readiness */
  function show(readiness) {
    current = readiness;
    const ready = readiness.state === "ready";
    fill(summary, element("div", {}, element("code", {}, name), " ", badge(words(readiness.state), tones[readiness.state])), hint(whereKept(readiness)));
    value.placeholder = ready ? "Replace the value" : "Enter the value";
    clear.disabled = !ready || readiness.binding?.store === "environment";
  }

  return { node, show };
}
