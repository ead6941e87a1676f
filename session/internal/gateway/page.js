// The gateway runs this first in each page of a renamed origin. It is joined into one line without
// being parsed: keep it ASCII, end statements with semicolons, and give each comment a line of its own.

/** @typedef {{endpoint: string, host: string, domain: string, console: boolean, downloads: boolean}} Settings */

const { apply, get, set } = Reflect;
const { stringify } = JSON;
const post = window.fetch.bind(window);
const soon = Promise.prototype.then.bind(Promise.resolve());
const { now } = Date;

// A proxy keeps the function's name, length and native look.
/** @type {(owner: object, name: string, handler: ProxyHandler<Function>) => void} */
const wrap = (owner, name, handler) => {
  if (typeof get(owner, name) === "function") set(owner, name, new Proxy(get(owner, name), handler));
};

// As BiDi writes a value. No getter or toString of the page's is called, except an error's.
/** @type {(value: unknown) => string} */
const show = (value) => {
  if (value instanceof Error || value instanceof RegExp || Object(value) !== value) return String(value);
  if (typeof value === "function") return "function";
  if (value instanceof Node) return "node";
  if (value instanceof Date) return `Date(${value.toJSON()})`;
  if (value instanceof Map || value instanceof Set) return `${value instanceof Map ? "Map" : "Set"}(${value.size})`;
  return Array.isArray(value) ? `Array(${value.length})` : `Object(${Object.keys(Object(value)).length})`;
};

/** @type {(values: unknown[]) => string} */
const format = ([...values]) => {
  const [first] = values;
  const fill = (/** @type {string} */ mark) => {
    if (values.length < 2) return mark;
    const text = show(values.splice(1, 1)[0]);
    return mark === "%c" ? "" : /[di]/.test(mark) ? String(parseInt(text)) : text;
  };
  if (typeof first === "string") values[0] = first.replace(/%[sdifoOc]/g, fill);
  return values.map(show).join(" ");
};

/** @type {(error: unknown, depth: number) => [string, number]} */
const placeOf = (error, depth) => {
  const places = String(error instanceof Error && error.stack).match(/\w+:\/\/[^\s()]+:\d+:\d+/g) || [];
  const [, url = "", line = "0"] = /(.*):(\d+):\d+/.exec(places[depth] || "") || [];
  return [url, +line];
};

/** @type {(endpoint: string) => void} */
const watchConsole = (endpoint) => {
  const report = { document: crypto.getRandomValues(new Uint32Array(2)).join("-"), before: 0, messages: Array(0) };
  let sending = false;
  /** @type {(count: number) => void} */
  const forget = (count) => void (report.before += report.messages.splice(0, count).length);
  const send = () => {
    const body = stringify(report);
    const end = report.before + report.messages.length;
    sending = end > report.before;
    if (!sending) return;
    // A browser allows 64 KiB of requests that outlive their page.
    post(endpoint + "console", { method: "POST", mode: "no-cors", credentials: "omit", keepalive: body.length < 10000, body }).then(() => {
      forget(end - report.before);
      send();
    }, () => (sending = false));
  };
  /** @type {(level: string, source: string, text: () => string, place: [string, number]) => void} */
  const add = (level, source, text, [url, line]) => {
    try {
      report.messages.push({ timestampMillis: now(), level, source, text: text().slice(0, 8192), url, line });
      forget(report.messages.length - 1000);
      if (!sending) soon(send);
      sending = true;
    } catch {
      // A value that cannot be shown must not fail the page's call.
    }
  };
  for (const [name, level] of Object.entries({ debug: "debug", trace: "debug", log: "info", info: "info", table: "info", dir: "info", warn: "warn", error: "error", assert: "error" })) {
    wrap(console, name, {
      apply(original, self, values) {
        if (name !== "assert" || !values[0]) add(level, "console", () => format(values.slice(name === "assert" ? 1 : 0)), placeOf(new Error(), 1));
        return apply(original, self, values);
      },
    });
  }
  addEventListener("error", (event) => add("error", "javascript", () => (event.error ? show(event.error) : event.message), [event.filename, event.lineno]));
  addEventListener("unhandledrejection", ({ reason }) => add("error", "javascript", () => show(reason), placeOf(reason, 0)));
  addEventListener("pagehide", send);
  Object.defineProperty(window, Symbol.for("horizon.console"), { value: () => stringify(report) });
};

// A script's cookies get the domain and the name that the gateway gives a server's; see cookies.go.
/** @type {(settings: Settings) => void} */
const translateCookies = ({ host, domain }) => {
  const native = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
  if (!native || !native.get || !native.set) return;
  /** @type {(line: string) => string} */
  const forBrowser = (line) => {
    const [, named = ""] = /;\s*domain\s*=\s*\.?([^;\s]*)/i.exec(line) || [];
    const below = ("." + host).endsWith("." + named) ? host.length - named.length : 0;
    const ours = !named || named === host || named === location.hostname || below > 0;
    const plain = line.replace(/^\s*(__(secure|host|http)-)/i, "hb.$1").replace(/;\s*(secure|partitioned|samesite\s*=\s*none)\s*(?=;|$)/gi, "");
    return ours ? plain.replace(/;\s*domain\s*=[^;]*/gi, "") + (domain && "; domain=" + domain.slice(below)) : plain;
  };
  Object.defineProperty(Document.prototype, "cookie", {
    get: new Proxy(native.get, { apply: (read, self) => apply(read, self, []).replace(/(^|; )hb\.(__(secure|host|http)-)/gi, "$1$2") }),
    set: new Proxy(native.set, { apply: (write, self, [line]) => apply(write, self, [forBrowser(String(line))]) }),
  });
};

// The gateway takes a download that a server's headers ask for. This gives it those of a link's attribute.
/** @type {(endpoint: string) => void} */
const takeDownloads = (endpoint) => {
  const blobs = new Map();
  wrap(URL, "createObjectURL", {
    apply(create, self, values) {
      const url = apply(create, self, values);
      blobs.set(url, values[0]);
      return url;
    },
  });
  wrap(URL, "revokeObjectURL", { apply: (revoke, self, values) => (blobs.delete(values[0]), apply(revoke, self, values)) });
  /** @type {(node: unknown) => node is HTMLAnchorElement} */
  const saves = (node) => node instanceof HTMLAnchorElement && node.hasAttribute("download");
  /** @type {(link: HTMLAnchorElement) => Promise<unknown> | undefined} */
  const take = ({ href, download, protocol, origin }) => {
    const name = encodeURIComponent(download);
    const body = protocol === "data:" ? href : blobs.get(href);
    if (body) return post(`${endpoint}download?name=${name}&url=${protocol}${protocol === "data:" ? "" : encodeURIComponent(href.slice(5))}`, { method: "POST", body });
    return protocol === "http:" && origin === location.origin ? post(href, { cache: "no-store", headers: { "Horizon-Download": "=" + name } }) : undefined;
  };
  // It acts after the last of the page's listeners that the click reaches.
  /** @type {(event: Event) => void} */
  const follow = (event) => {
    const path = event.composedPath();
    const link = path.find(saves);
    if (!link) return;
    const last = (/** @type {Event} */ seen) => {
      if (seen !== event || event.defaultPrevented || (event.bubbles && !event.cancelBubble && event.currentTarget !== path[path.length - 1])) return;
      const taking = take(link);
      if (taking) event.preventDefault();
      if (taking) taking.catch(() => {});
    };
    for (const node of path) node.addEventListener("click", last, { once: true });
  };
  addEventListener("click", follow, true);
  /** @type {ProxyHandler<Function>} */
  const outsideDocument = {
    apply(click, self, values) {
      if (saves(self) && !self.isConnected) self.addEventListener("click", follow, true);
      return apply(click, self, values);
    },
  };
  wrap(HTMLAnchorElement.prototype, "click", outsideDocument);
  wrap(HTMLAnchorElement.prototype, "dispatchEvent", outsideDocument);
};

/** @type {(settings: Settings) => void} */
const start = (settings) => {
  if (document.currentScript) document.currentScript.remove();
  if (settings.console) watchConsole(settings.endpoint);
  if (settings.downloads) takeDownloads(settings.endpoint);
  translateCookies(settings);
};
