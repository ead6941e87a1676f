// Where the person's input goes, and what became of it.

import { failureOf } from "./api.js";
import { byId, element, failureNotice, fill } from "./dom.js";
import { Outbox } from "./outbox.js";
import { picture } from "./screen.js";

/** @type {Map<string, Outbox>} */
const outboxes = new Map();
/** @type {import("./panels.js").Panel | undefined} */
let panel;
let refresh = async () => {};

/** The panel that gets the input, if one is ready. */
export const inputPanel = () => panel;

const outbox = () => panel && outboxes.get(panel.id);

/** Sends the person's input to that panel from now on. @param {import("./panels.js").Panel | undefined} to @param {() => Promise<void>} afterInput */
export function directInput(to, afterInput) {
  panel = to;
  refresh = afterInput;
  if (to && !outbox()) outboxes.set(to.id, new Outbox(to.id, changed));
  show();
}

/** @param {import("./outbox.js").Input} input @returns {Promise<boolean>} whether it was carried out */
export const enqueue = async (input) => outbox()?.add(input) ?? false;

/** @param {import("./api.js").Failure} failure */
export const refuse = (failure) => outbox()?.refuse(failure);

/** @param {unknown} error */
export const reportProblem = (error) => refuse(failureOf(error));

function changed() {
  show();
  if (!outbox()?.busy) refresh();
}

function show() {
  const { busy = false, handingBack = false, stopped = false, problem = undefined } = outbox() ?? {};
  picture.classList.toggle("working", busy);
  fill(byId("hand-back"), handingBack ? "Handing back…" : "Hand back");
  byId("typing-stopped").hidden = !stopped;
  const notice = problem && failureNotice(problem.failure);
  if (problem?.dropped) notice?.append(element("p", {}, "What you did after that was not sent."));
  fill(byId("input-problem"), notice);
}

byId("resume-typing").onclick = () => outbox()?.resume();
