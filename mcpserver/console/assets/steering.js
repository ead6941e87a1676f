// The pointer and the keyboard on the picture. Input holds agents off and fails a
// running plan, so none is sent before the person has stepped in.

import { byId, fill } from "./dom.js";
import { enqueue, inputPanel, refuse } from "./input.js";
import { picture, pictureNumber } from "./screen.js";

const namedKeys = ["Enter", "Tab", "Backspace", "Delete", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Home", "End", "PageUp", "PageDown"];
/** With Ctrl or Command these stay with the person's own browser, which turns V into a paste. */
const ownShortcuts = "vlr+-=0";
const dragPixels = 8;

let inside = false;

/** @param {boolean} now */
function setInside(now) {
  inside = now;
  picture.classList.toggle("inside", inside);
  fill(byId("screen-help"), inside
    ? "Your clicks, wheel and keys go to the page. Press Esc to step out."
    : "You are watching. To step in, click the picture, or press Enter on it.");
}

export const isInside = () => inside;

export function stepIn() {
  picture.focus({ preventScroll: true });
  setInside(document.activeElement === picture);
}

export const stepOut = () => setInside(false);

stepOut();
// The picture stays the active element while the person fetches a password from another window.
picture.onblur = () => document.activeElement !== picture && stepOut();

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
  picture.onpointerup = null;
  if (down.button !== 0 || !down.isPrimary) return;
  const agentsHeldOff = inputPanel()?.handoff || inputPanel()?.user_active;
  const onlyStepsIn = !inside && !agentsHeldOff;
  stepIn();
  if (onlyStepsIn) return;
  const point = pointOf(down);
  picture.setPointerCapture(down.pointerId);
  picture.onpointerup = (up) => {
    picture.onpointerup = null;
    const [right, below] = [down.clientX - up.clientX, down.clientY - up.clientY];
    if (Math.hypot(right, below) < dragPixels) enqueue({ kind: "tap", ...point });
    else scroll(point, right, below);
  };
};

picture.addEventListener("wheel", (event) => {
  if (event.ctrlKey || !inside) return;
  event.preventDefault();
  const unit = [1, 20, picture.clientHeight][event.deltaMode];
  scroll(pointOf(event), event.deltaX * unit, event.deltaY * unit);
}, { passive: false });

/** @param {KeyboardEvent} event @returns {import("./outbox.js").Input | undefined} */
function inputOf(event) {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  const character = [...key].length === 1;
  // AltGr, which Windows reports as Ctrl+Alt, and a Mac's Option make characters.
  const shortcut = metaKey || (ctrlKey && !event.getModifierState("AltGraph")) || (altKey && !ctrlKey && /^[a-z]$/i.test(key));
  if (character && !shortcut) return { kind: "type", text: key };
  if (character ? ownShortcuts.includes(key.toLowerCase()) : !namedKeys.includes(key)) return undefined;
  const modifiers = [ctrlKey && "Control", metaKey && "Meta", altKey && "Alt", shiftKey && "Shift"].filter(Boolean);
  return { kind: "press", text: [...modifiers, character ? key.toLowerCase() : key].join("+") };
}

picture.onkeydown = (event) => {
  if (!inside) {
    if (event.key === "Enter") stepIn();
    return;
  }
  if (event.key === "Escape") return stepOut();
  if (event.key === "Dead" || event.key === "Process") {
    return refuse({ code: "invalid_input", message: "The picture cannot compose a character from several keys. Use the field below it." });
  }
  const input = inputOf(event);
  if (!input) return;
  event.preventDefault();
  enqueue(input);
};

document.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain").replace(/[\r\n]+$/, "");
  if (text && inside) enqueue({ kind: "type", text });
});
