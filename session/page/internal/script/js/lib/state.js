// What the runtime shares with the operations.

/** The runtime's key on the document, and the letters that start this document's refs and no other's. */
export const installed = { key: "", id: "" };

/**
 * The latest request: its number, when it must answer, and the element that goes back with its reply.
 * @type {{serial: number, until: number, handed?: {element: El, hops: number}}}
 */
export const running = { serial: 0, until: 0 };

/**
 * Labels by control, for each tree, until the page may have changed. The browser's own
 * `labels` searches the document once per control, which is quadratic on a large form.
 * @type {Map<Node, Map<El | null | undefined, El[]>>}
 */
export const labelIndex = new Map();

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
