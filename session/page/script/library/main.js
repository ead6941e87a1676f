// The library's one entry point. It is installed once per document, under a
// random key, and each later command sends only a call.

/**
 * The element that goes back with the reply, and how many frames lie between it and the one meant.
 * @type {{element?: El, hops?: number}}
 */
let handed = {};

/**
 * Hands el to the driver. Drivers refuse an element of another document, so
 * for one in a frame this hands over the outermost frame, and leaves the next
 * step on each document below.
 * @type {(el: El) => El}
 */
const handOver = (el) => {
  let hops = 0;
  for (let frame; (frame = frameOf(el)); el = frame, hops++) {
    Object.defineProperty(el.ownerDocument, installed.key + "next", { value: el, configurable: true });
  }
  handed = { element: el, hops };
  return el;
};

const loadStatus = () => {
  const entry = /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType("navigation")[0]);
  return {
    uri: document.documentURI, ready: document.readyState, age: performance.now(), parsed: !!entry && entry.domContentLoadedEventStart > 0,
    status: entry && Reflect.get(entry, "responseStatus"),
  };
};

/** @typedef {Record<string, (request: never, expression?: () => Promise<unknown>) => unknown>} Operations */

/** @type {Operations} */
const operations = { aim, confirmInput, loadStatus, outline, prepareField, readFields, stopWatch, wait };

/**
 * Keeps an old library's Array.prototype.toJSON out of the reply.
 * @this {Record<string, unknown>}
 * @param {string} key
 */
function untouched(key) {
  return this[key];
}

/**
 * The latest operation that changed the page. If the driver sends it again, it only gets the outcome.
 * @type {{serial: number, outcome?: unknown}}
 */
let lastChange = { serial: 0 };

/**
 * Runs one operation. The reply is JSON text, which drivers pass on far faster
 * than objects and which survives half a surrogate pair.
 * @param {{op: string, serial?: number}} request
 * @param {(reply: [string, El?] | null) => void} done
 * @param {(shared: unknown[]) => Operations} [extension] defines the operation, if it is one of the rarer ones
 * @param {() => Promise<unknown>} [expression] is the user's
 */
const run = async (request, done, extension, expression) => {
  let value, failure;
  // A document kept for the Back button is frozen and not unloaded, so geckodriver would wait out its script timeout.
  const abandon = () => done(null);
  addEventListener("pagehide", abandon);
  handed = {};
  labelIndex.clear();
  try {
    if (extension && !operations[request.op]) Object.assign(operations, extension(installed.shared));
    const operate = () => operations[request.op](/** @type {never} */ (request), expression);
    const { serial = 0 } = request;
    if (serial > lastChange.serial) lastChange = { serial, outcome: operate() };
    value = await (serial ? lastChange.outcome : operate());
  } catch (error) {
    handed = {};
    failure = typeof (/** @type {Failure} */ (error).code) === "string" ? error : { code: "javascript_error", message: String(error) };
  }
  removeEventListener("pagehide", abandon);
  labelIndex.clear();
  const text = JSON.stringify({ value, failure, hops: handed.hops, document: installed.prefix, url: location.href, title: clip(document.title) }, "toJSON" in [] ? untouched : undefined);
  done(handed.element ? [text, handed.element] : [text]);
};

/** @type {(key: string, prefix: string, shared: unknown[]) => typeof run} */
const install = (key, prefix, shared) => {
  Object.assign(installed, { key, prefix, shared });
  watchPasswords();
  Object.defineProperty(document, key, { value: run });
  return run;
};
