// What the runtime shares with the operations.

/**
 * The runtime's key on the document, the letters that start this document's refs and no other's, and the operations that have arrived.
 * @type {{key: string, id: string, operations: Record<string, unknown>}}
 */
export const installed = { key: "", id: "", operations: {} };

/**
 * The latest request: its number, when it must answer, and the element that goes back with its reply.
 * `acted` says that it has begun to give input, so that no failure may pass for "not sent".
 * `unsure` says that a step may not have had its effect, so that the next must not be prepared.
 * @type {{serial: number, until: number, handed?: {element: El, hops: number}, acted?: boolean, unsure?: boolean}}
 */
export const running = { serial: 0, until: 0 };

/**
 * What has been worked out about each node, until the page may have changed.
 * @type {Map<Node, Record<string, unknown>>}
 */
export const cache = new Map();

/** The time in milliseconds, by a clock that a page's fake timers leave alone. */
export const now = () => document.createEvent("Event").timeStamp;

/**
 * Fields whose value is never reported.
 * @type {WeakSet<Node>}
 */
export const secretFields = new WeakSet();

/**
 * Ends the operation. With retry, waiting may help.
 * @type {(code: string, message: string, retry?: boolean) => never}
 */
export const fail = (code, message, retry) => {
  throw { code, message, retry };
};
