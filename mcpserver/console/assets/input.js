import { failureOf, route, send } from "./api.js";
import { buttonsWith, byId, capitalized, control, element, failureNotice, fill } from "./dom.js";
import { picture, pictureNumber } from "./screen.js";

/**
 * Points and distances are fractions of the picture's width and height.
 * @typedef {{kind: string, text?: string, picture?: number, x?: number, y?: number, delta_x?: number, delta_y?: number}} Input
 */

const namedKeys = ["Enter", "Tab", "Backspace", "Delete", "Escape", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Home", "End", "PageUp", "PageDown"];
const dragPixels = 8;

/** @type {import("./panels.js").Panel | undefined} */
let panel;
let refresh = async () => {};
/** @type {{id: string, input: Input, settle: (done: boolean) => void}[]} The first is under way. */
const queue = [];
/** @type {{id: string, status: string} | undefined} */
let rotation;

/** Sends the person's input to that panel from now on. @param {import("./panels.js").Panel | undefined} to @param {() => Promise<void>} afterInput */
export function directInput(to, afterInput) {
  if (to?.id !== panel?.id) fill(byId("input-problem"));
  panel = to;
  refresh = afterInput;
  byId("page-dialog").hidden = !panel?.dialog;
  fill(byId("page-dialog-message"), panel?.dialog?.text);
  showOrientation();
}

/** @param {unknown} error @param {number} dropped */
export function reportProblem(error, dropped = 0) {
  const notice = failureNotice(failureOf(error));
  if (dropped) notice.append(element("p", {}, "What you did after that was not sent."));
  fill(byId("input-problem"), notice);
}

/**
 * Inputs go one at a time, in order, and never twice. Those that wait for a slow device are joined.
 * @param {Input} input
 * @returns {Promise<boolean>} whether it was carried out
 */
export function enqueue(input) {
  const id = panel?.id;
  if (!id) return Promise.resolve(false);
  const last = queue.length > 1 ? queue.at(-1) : undefined;
  if (last?.id === id && last.input.kind === input.kind && ["type", "scroll"].includes(input.kind)) {
    if (input.kind === "type") {
      last.input.text = `${last.input.text}${input.text}`;
    } else {
      last.input.delta_x = (last.input.delta_x ?? 0) + (input.delta_x ?? 0);
      last.input.delta_y = (last.input.delta_y ?? 0) + (input.delta_y ?? 0);
    }
    const settleEarlier = last.settle;
    return new Promise((settle) => (last.settle = (done) => [settleEarlier, settle].forEach((each) => each(done))));
  }
  return new Promise((settle) => {
    if (queue.push({ id, input, settle }) === 1) drain();
  });
}

async function drain() {
  fill(byId("input-problem"));
  picture.classList.add("working");
  while (queue.length) {
    try {
      await send("POST", route`panels/${queue[0].id}/input`, queue[0].input);
      queue.shift()?.settle(true);
    } catch (error) {
      // Keys that follow a tap which missed would go into the wrong field.
      reportProblem(error, queue.length - 1);
      queue.splice(0).forEach(({ settle }) => settle(false));
    }
  }
  picture.classList.remove("working");
  refresh();
}

/** @param {MouseEvent} event */
function pointOf(event) {
  const box = picture.getBoundingClientRect();
  /** @param {number} fraction */
  const within = (fraction) => Math.min(Math.max(fraction, 0), 1);
  return { picture: pictureNumber(), x: within((event.clientX - box.left) / box.width), y: within((event.clientY - box.top) / box.height) };
}

/** @param {ReturnType<typeof pointOf>} point @param {number} right @param {number} down */
const scroll = (point, right, down) => enqueue({ kind: "scroll", ...point, delta_x: right / picture.clientWidth, delta_y: down / picture.clientHeight });

picture.onpointerdown = (down) => {
  if (down.button !== 0 || !down.isPrimary) return;
  const point = pointOf(down);
  picture.setPointerCapture(down.pointerId);
  picture.onpointerup = (up) => {
    picture.onpointerup = null;
    const [right, below] = [down.clientX - up.clientX, down.clientY - up.clientY];
    if (Math.hypot(right, below) < dragPixels) enqueue({ kind: "tap", ...point });
    else scroll(point, right, below);
  };
};

// Scrolling holds agents off, so a wheel that merely passes over the picture must not count.
picture.addEventListener("wheel", (event) => {
  if (event.ctrlKey || (document.activeElement !== picture && !panel?.handoff)) return;
  event.preventDefault();
  const unit = [1, 20, picture.clientHeight][event.deltaMode];
  scroll(pointOf(event), event.deltaX * unit, event.deltaY * unit);
}, { passive: false });

picture.onkeydown = (event) => {
  const shortcut = event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"));
  if (shortcut || (event.key === "Tab" && event.shiftKey)) return;
  if (namedKeys.includes(event.key)) enqueue({ kind: "press", text: event.key });
  else if ([...event.key].length === 1) enqueue({ kind: "type", text: event.key });
  else return;
  event.preventDefault();
};

document.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain").replace(/[\r\n]+$/, "");
  if (text && document.activeElement === picture) enqueue({ kind: "type", text });
});

/** Sends a form's field, which is kept if that fails. @param {string} formId @param {string} fieldId @param {string} kind */
function sendOnSubmit(formId, fieldId, kind) {
  const field = control(fieldId, HTMLInputElement);
  byId(formId).onsubmit = async (event) => {
    event.preventDefault();
    if (field.readOnly) return;
    field.readOnly = true;
    const done = await enqueue({ kind, text: field.value });
    field.readOnly = false;
    if (done && kind === "navigate") field.blur();
    else if (done) field.value = "";
  };
}

sendOnSubmit("address-form", "address", "navigate");
sendOnSubmit("type-form", "type-text", "type");
sendOnSubmit("page-dialog", "page-dialog-text", "accept_dialog");
byId("page-dialog-dismiss").onclick = () => enqueue({ kind: "dismiss_dialog" });
for (const button of buttonsWith("data-input")) button.onclick = () => enqueue({ kind: String(button.dataset.input) });
for (const button of buttonsWith("data-key")) button.onclick = () => enqueue({ kind: "press", text: button.dataset.key });

function showOrientation() {
  byId("orientation").hidden = !panel?.target;
  const unsupported = panel?.support?.orientation === "unsupported";
  for (const button of buttonsWith("data-orientation")) {
    button.disabled = unsupported;
    button.ariaPressed = String(button.dataset.orientation === panel?.orientation);
  }
  let status = panel?.orientation ? `${capitalized(panel.orientation)}, verified on the device.` : "Not verified yet.";
  if (unsupported) status = "This device cannot be rotated.";
  fill(byId("orientation-status"), rotation && rotation.id === panel?.id ? rotation.status : status);
}

for (const button of buttonsWith("data-orientation")) {
  button.onclick = async () => {
    if (!panel) return;
    rotation = { id: panel.id, status: `Rotating to ${button.dataset.orientation}…` };
    showOrientation();
    await enqueue({ kind: "orientation", text: button.dataset.orientation });
    rotation = undefined;
    await refresh();
  };
}
