import { failureOf, route, send } from "./api.js";

/**
 * Points and distances are fractions of the picture's width and height.
 * @typedef {{kind: string, text?: string, picture?: number, x?: number, y?: number, delta_x?: number, delta_y?: number}} Input
 */

/** @param {Input} input */
const isKey = ({ kind }) => kind === "type" || kind === "press";

/** The person's inputs to one panel. They go one at a time, in order, and never twice. */
export class Outbox {
  /** @type {{input: Input, done: Promise<boolean>, settle: (done: boolean) => void}[]} The first is under way. */
  #queue = [];
  #panelId;
  #onChange;
  /** @type {{failure: import("./api.js").Failure, dropped: boolean} | undefined} */
  problem;
  /** After a refusal nobody knows which field has the focus, so keys wait for a tap or for resume. */
  stopped = false;

  /** @param {string} panelId @param {() => void} onChange */
  constructor(panelId, onChange) {
    this.#panelId = panelId;
    this.#onChange = onChange;
  }

  get busy() {
    return this.#queue.length > 0;
  }

  get handingBack() {
    return this.#queue.some(({ input }) => input.kind === "hand_back");
  }

  /** @param {Input} input @returns {Promise<boolean>} whether it was carried out */
  add(input) {
    if (isKey(input) && this.stopped) return Promise.resolve(false);
    if (input.kind !== "scroll") this.problem = undefined;
    if (input.kind === "tap" || input.kind === "hand_back") this.stopped = false;
    const last = this.#queue.slice(1).at(-1);
    if (last && join(last.input, input)) return last.done;

    /** @type {(done: boolean) => void} */
    let settle = () => {};
    /** @type {Promise<boolean>} */
    const done = new Promise((resolve) => (settle = resolve));
    if (this.#queue.push({ input, done, settle }) === 1) this.#drain();
    this.#onChange();
    return done;
  }

  resume() {
    this.problem = undefined;
    this.stopped = false;
    this.#onChange();
  }

  /** @param {import("./api.js").Failure} failure @param {boolean} dropped whether later inputs were */
  refuse(failure, dropped = false) {
    this.problem = { failure, dropped };
    this.stopped = true;
    this.#onChange();
  }

  async #drain() {
    while (this.busy) {
      const { input } = this.#queue[0];
      try {
        if (input.kind === "hand_back") await send("POST", route`panels/${this.#panelId}/hand-back`);
        else await send("POST", route`panels/${this.#panelId}/input`, input);
        this.#queue.shift()?.settle(true);
      } catch (error) {
        const lost = this.#queue.splice(0);
        this.refuse(failureOf(error), lost.length > 1);
        lost.forEach(({ settle }) => settle(false));
      }
    }
    this.#onChange();
  }
}

/** Adds next to an input that waits for a slow device, if they are of a kind. @param {Input} waiting @param {Input} next */
function join(waiting, next) {
  if (waiting.kind !== next.kind) return false;
  if (next.kind === "type") waiting.text = `${waiting.text}${next.text}`;
  if (next.kind === "scroll") {
    waiting.delta_x = (waiting.delta_x ?? 0) + (next.delta_x ?? 0);
    waiting.delta_y = (waiting.delta_y ?? 0) + (next.delta_y ?? 0);
  }
  return next.kind === "type" || next.kind === "scroll";
}
