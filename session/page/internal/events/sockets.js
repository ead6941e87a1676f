/**
 * Reports a document's WebSocket traffic, for browsers whose BiDi has no such
 * events. Workers are not covered, and a socket that is already open is noticed
 * when it next sends.
 * @param {(json: string) => void} send
 * @param {number} limit how much of a payload to pass on
 */
function watchSockets(send, limit) {
  const stopKey = Symbol.for("horizon.sockets");
  const stopEarlier = Reflect.get(window, stopKey);
  if (stopEarlier) stopEarlier();

  const Native = WebSocket;
  const nativeSend = Native.prototype.send;
  const documentId = Math.random().toString(36).slice(2, 10);
  /** @type {WeakMap<WebSocket, (kind: string, data?: unknown) => void>} */
  const reporters = new WeakMap();
  let sockets = 0;
  let stopped = false;
  let queue = Promise.resolve(); // keeps the order while a Blob is read

  /** @param {Uint8Array} bytes @param {number} size */
  function describeBytes(bytes, size) {
    let text = "";
    for (const byte of bytes.subarray(0, limit)) text += String.fromCharCode(byte);
    return { binary: true, data: btoa(text), size };
  }

  /** @param {unknown} data @returns {object | Promise<object>} */
  function describe(data) {
    if (data instanceof Blob) return data.slice(0, limit).arrayBuffer().then((start) => describeBytes(new Uint8Array(start), data.size));
    if (data instanceof ArrayBuffer) return describeBytes(new Uint8Array(data), data.byteLength);
    if (ArrayBuffer.isView(data)) return describeBytes(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), data.byteLength);
    const text = String(data);
    return { data: text.slice(0, limit), size: new TextEncoder().encode(text).length };
  }

  /** @param {WebSocket} socket */
  function adopt(socket) {
    const id = `${documentId}-${++sockets}`;
    /** @param {string} kind @param {unknown} [data] */
    const report = (kind, data) => {
      if (stopped) return;
      // Described now, as the page may reuse its buffer.
      const details = kind.startsWith("frame") ? describe(data) : { error: data };
      queue = queue.then(async () => send(JSON.stringify({ kind, id, url: socket.url, ...(await details) }))).catch(() => {});
    };
    reporters.set(socket, report);
    socket.addEventListener("open", () => report("opened"));
    socket.addEventListener("message", (event) => report("frame_received", event.data));
    socket.addEventListener("error", () => report("error", "the connection failed"));
    socket.addEventListener("close", () => report("closed"));
    return report;
  }

  const Watched = new Proxy(Native, {
    construct(target, args, newTarget) {
      const socket = Reflect.construct(target, args, newTarget);
      adopt(socket)("created");
      return socket;
    },
  });
  /** @this {WebSocket} @param {Parameters<WebSocket["send"]>} args */
  function watchedSend(...args) {
    nativeSend.apply(this, args);
    if (this.readyState === Native.OPEN) (reporters.get(this) || adopt(this))("frame_sent", args[0]);
  }
  window.WebSocket = Watched;
  Native.prototype.send = watchedSend;

  Object.defineProperty(window, stopKey, {
    configurable: true,
    value() {
      stopped = true;
      if (window.WebSocket === Watched) window.WebSocket = Native;
      if (Native.prototype.send === watchedSend) Native.prototype.send = nativeSend;
      Reflect.deleteProperty(window, stopKey);
    },
  });
}
