// The fields and buttons around the picture.

import { buttonsWith, byId, capitalized, control, fill } from "./dom.js";
import { enqueue, inputPanel } from "./input.js";
import { isInside, stepIn, stepOut } from "./steering.js";

const address = control("address", HTMLInputElement);
const text = control("type-text", HTMLInputElement);
const answer = control("page-dialog-text", HTMLInputElement);
const dialog = byId("page-dialog");

/** @type {import("./panels.js").Panel | undefined} */
let shown;
let insideBeforeDialog = false;
/** @type {{id: string, status: string} | undefined} */
let rotation;

/** @param {import("./panels.js").Panel | undefined} panel */
export function showControls(panel) {
  const before = shown;
  shown = panel;
  const switched = panel?.id !== before?.id;
  if (switched || (before?.handoff && !panel?.handoff)) forgetPerson();
  if (panel && document.activeElement !== address) address.value = panel.url;
  if (switched || panel?.dialog?.text !== before?.dialog?.text) showDialog();
  showOrientation();
}

/** Leaves nothing of the person's turn behind. */
function forgetPerson() {
  text.value = "";
  reveal(false);
  insideBeforeDialog = false;
  stepOut();
}

/** @param {boolean} inClear */
function reveal(inClear) {
  text.type = inClear ? "text" : "password";
  byId("reveal-text").ariaPressed = String(inClear);
}

function showDialog() {
  const hadFocus = dialog.contains(document.activeElement);
  if (dialog.hidden) insideBeforeDialog = isInside();
  answer.value = "";
  dialog.hidden = !shown?.dialog;
  fill(byId("page-dialog-message"), shown?.dialog?.text);
  // Not its field or a button, which keys that were meant for the page would answer.
  if (shown?.dialog) dialog.focus();
  else if (hadFocus && insideBeforeDialog) stepIn();
  else if (hadFocus) byId("screen").focus();
}

/** Sends a field's text, which comes back if that fails. @param {HTMLInputElement} field @param {string} kind */
async function sendField(field, kind) {
  const [id, value] = [inputPanel()?.id, field.value];
  field.value = "";
  if (!await enqueue({ kind, text: value }) && id === inputPanel()?.id) field.value ||= value;
}

/** @param {string} id @param {() => unknown} submit */
function onSubmit(id, submit) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
}

/** Runs work, and not again before it has ended. @param {(kind: string) => Promise<unknown>} work */
function oneAtATime(work) {
  let running = false;
  return async (kind = "") => {
    if (running) return;
    running = true;
    await work(kind);
    running = false;
  };
}

const navigate = oneAtATime(async () => await enqueue({ kind: "navigate", text: address.value }) && address.blur());
// A second click would answer the next dialog unseen.
const answerDialog = oneAtATime((kind) => {
  const typed = kind === "accept_dialog" ? answer.value : "";
  answer.value = "";
  return enqueue({ kind, text: typed });
});

onSubmit("address-form", navigate);
onSubmit("type-form", () => sendField(text, "type"));
onSubmit("page-dialog", () => answerDialog("accept_dialog"));
byId("page-dialog-dismiss").onclick = () => answerDialog("dismiss_dialog");
byId("reveal-text").onclick = () => reveal(text.type === "password");
for (const button of buttonsWith("data-input")) button.onclick = () => enqueue({ kind: String(button.dataset.input) });
for (const button of buttonsWith("data-key")) {
  button.onclick = () => {
    if (text.value && button.dataset.key !== "Escape") sendField(text, "type");
    enqueue({ kind: "press", text: button.dataset.key });
  };
}

function showOrientation() {
  byId("orientation").hidden = !shown?.target;
  const unsupported = shown?.support?.orientation === "unsupported";
  for (const button of buttonsWith("data-orientation")) {
    button.disabled = unsupported;
    button.ariaPressed = String(button.dataset.orientation === shown?.orientation);
  }
  let status = shown?.orientation ? `${capitalized(shown.orientation)}, verified on the device.` : "Not verified yet.";
  if (unsupported) status = "This device cannot be rotated.";
  fill(byId("orientation-status"), rotation && rotation.id === shown?.id ? rotation.status : status);
}

for (const button of buttonsWith("data-orientation")) {
  button.onclick = async () => {
    if (!shown) return;
    rotation = { id: shown.id, status: `Rotating to ${button.dataset.orientation}…` };
    showOrientation();
    await enqueue({ kind: "orientation", text: button.dataset.orientation });
    rotation = undefined;
  };
}
