// The one entry point. It is installed once per document, under a random key.
// Later requests bring only the parts of the bundle that the document lacks.

import { cache, installed, now, running, secretFields } from "./lib/base.js";

/**
 * @typedef {{op: string, target?: Target, args?: unknown, ahead?: number}} Call
 * @typedef {{serial: number, document?: string, wait?: number, calls: Call[]}} ScriptRequest
 * @typedef {[text: string, element?: El] | null} Reply
 * @typedef {(target: Target | undefined, args: unknown, expression?: () => Promise<unknown>) => unknown} Operation
 * @typedef {Record<string, Record<string, Operation>>} Parts what each part exports
 */

/**
 * Keeps an old library's Array.prototype.toJSON out of the reply.
 * @this {Record<string, unknown>}
 * @param {string} key
 */
function untouched(key) {
  return this[key];
}

/**
 * The reply is JSON text, which drivers pass on far faster than objects, and
 * without dropping keys or failing on half a surrogate pair.
 * @type {(outcome: object) => string}
 */
const replyText = (outcome) => JSON.stringify(
  { ...outcome, document: installed.id, url: location.href, title: ("" + document.title).slice(0, 512), clock: performance.timeOrigin + now() },
  "toJSON" in [] ? untouched : undefined);

/** @type {(key: string, id: string, parts: Parts) => (request: ScriptRequest, done: (reply: Reply) => void) => void} */
export const install = (key, id, parts) => {
  const operations = /** @type {Record<string, Operation>} */ (installed.operations);
  /** @type {Promise<Reply>} */
  let latest;

  /**
   * Runs the calls in order, up to the first that fails. One that is `ahead` of its turn has that
   * long to wait, and runs only if the call before it found all as it should be.
   * @type {(request: ScriptRequest, added: Record<string, (parts: Parts) => Parts[string]>, expression?: () => Promise<unknown>) => Promise<Reply>}
   */
  const runCalls = async ({ serial, wait = 0, calls }, added, expression) => {
    /** @type {(millis: number) => unknown} */
    const begin = (millis) => Object.assign(running, { serial, until: now() + millis, handed: undefined, acted: false, unsure: false });
    begin(wait);
    const results = [];
    let failure;
    try {
      for (const name of Object.keys(added)) Object.assign(operations, parts[name] = parts[name] || added[name](parts));
      for (const { op, target, args, ahead } of calls) {
        if (ahead !== undefined) {
          if (running.unsure || running.serial !== serial) break;
          begin(ahead);
        }
        cache.clear();
        results.push(await operations[op](target, args, expression));
      }
    } catch (error) {
      failure = error && !running.acted && typeof (/** @type {Failure} */ (error).code) === "string" ? error : { code: "javascript_error", message: String(error) };
    }
    cache.clear();
    const { handed } = running;
    const text = replyText({ results, failure, hops: handed && handed.hops });
    return handed && !failure ? [text, handed.element] : [text];
  };

  /** @type {(request: ScriptRequest, done: (reply: Reply) => void, added?: Parameters<typeof runCalls>[1], expression?: () => Promise<unknown>) => Promise<void>} */
  const run = async (request, done, added = {}, expression) => {
    // A driver may deliver a request twice, late, or to the next document. It runs once, in order, and only where it was meant to.
    if ((request.document || id) !== id || request.serial < running.serial) return done([replyText({})]);
    // A document kept for the Back button is frozen and not unloaded, so geckodriver would wait out its script timeout.
    const abandon = () => done(null);
    addEventListener("pagehide", abandon);
    if (request.serial > running.serial) latest = runCalls(request, added, expression);
    done(await latest);
    removeEventListener("pagehide", abandon);
  };

  Object.assign(installed, { key, id });
  // "Show password" changes a field's type, and the value must stay hidden.
  new window.MutationObserver((changes) => changes.forEach((change) => change.oldValue === "password" && secretFields.add(change.target)))
    .observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
  Object.defineProperty(document, key, { value: run });
  return run;
};
