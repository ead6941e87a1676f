import { failureOf, request, route, send } from "./api.js";
import { badge, byId, confirmed, control, element, failureNotice, hint, table, words } from "./dom.js";

/**
 * @typedef {object} Change
 * @property {string} section
 * @property {string} name
 * @property {"add" | "update" | "keep" | "conflict"} action
 * @property {{key: string, old: string, new: string}[]} [values]
 * @property {string[]} [endpoints]
 */

const tones = /** @type {const} */ ({ add: "good", update: "busy", keep: "plain", conflict: "bad" });
// More than the host accepts, so that it gives the refusal; a file chosen by mistake may be huge.
const bytesSent = 257 << 10;

/** @param {() => Promise<void>} onSaved */
export function offerProfiles(onSaved) {
  const chooser = control("profile-file", HTMLInputElement);
  byId("import").onclick = () => chooser.click();
  chooser.onchange = () => {
    const file = chooser.files?.[0];
    if (file) preview(file, onSaved).catch(showError).finally(() => (chooser.value = ""));
  };
  byId("import-default").onclick = () => defaultFile().then((file) => preview(file, onSaved)).catch(showError);
  byId("export-default").onclick = () => exportDefault().catch(showError);
}

const defaultPath = () => String(byId("profile-path").textContent);

async function defaultFile() {
  const response = await request(route`profile/file`);
  return new File([await response.blob()], defaultPath());
}

async function exportDefault() {
  const replaces = await defaultFile().catch(() => undefined); // The export reports what matters.
  if (replaces && !await confirmed("Replace the profile?", `${defaultPath()} holds one already.`, "Replace")) return;
  await send("PUT", route`profile/file`);
  show(element("p", { className: "notice good" }, `Wrote ${defaultPath()}.`));
}

/** @param {Node[]} children */
function show(...children) {
  byId("import-preview").replaceChildren(...children);
  byId("import-preview").scrollIntoView({ block: "nearest" });
}

/** @param {unknown} error */
const showError = (error) => show(failureNotice(failureOf(error)));

/** @param {{key: string, old: string, new: string}} value */
const difference = (value) => element("p", {}, element("code", {}, value.key), " from ", element("del", {}, value.old || "not set"), " to ", element("ins", {}, value.new || "not set"));

/** @param {File} file @param {() => Promise<void>} onSaved */
async function preview(file, onSaved) {
  // Read once, so that what is saved is what was previewed.
  const upload = { method: "POST", body: await file.slice(0, bytesSent).arrayBuffer() };
  /** @type {{changes: Change[], digest: string, conflict?: import("./api.js").Failure}} */
  const { changes, digest, conflict } = await (await request(route`profile/preview`, upload)).json();
  const unchanged = changes.every(({ action }) => action === "keep");

  const save = element("button", { type: "button", className: "primary", disabled: Boolean(conflict) || unchanged }, "Save");
  save.onclick = () => {
    save.disabled = true;
    request(route`profile?previewed=${digest}`, upload).then(async () => {
      await onSaved();
      show(element("p", { className: "notice good" }, `Imported ${file.name}. A new provider needs its credentials before it can be used.`));
    }, async (error) => {
      if (failureOf(error).code !== "config_changed") throw error;
      await preview(new File([upload.body], file.name), onSaved);
      byId("import-preview").prepend(failureNotice(failureOf(error), "warn"));
    }).catch(showError);
    byId("import").focus();
  };
  const cancel = element("button", { type: "button" }, "Cancel");
  cancel.onclick = () => {
    show();
    byId("import").focus();
  };

  show(
    element("strong", {}, `Preview of ${file.name}`),
    table(["Name", "Kind", "Change", "Details"], changes.map((change) => [
      element("code", {}, change.name),
      change.section === "providers" ? "Provider" : "Target",
      badge(words(change.action), tones[change.action]),
      element("div", {}, ...(change.values ?? []).map(difference), change.endpoints && hint(change.endpoints.join(" · "))),
    ])),
    conflict ? failureNotice(conflict) : hint(unchanged ? "This machine has all of it already." : "Nothing is written until you save. Credentials go to the addresses shown, so check them."),
    element("div", { className: "actions" }, cancel, save));
}
