// Text from pages, agents and providers reaches the document only through these helpers, as text nodes.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {"good" | "warn" | "bad" | "busy" | "plain"} Tone */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...present(children));
  return node;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function control(id, kind) {
  const node = document.getElementById(id);
  if (!(node instanceof kind)) throw new Error(`#${id} is missing`);
  return node;
}

/** @param {string} id */
export const byId = (id) => control(id, HTMLElement);

/** @param {string} attribute */
export const buttonsWith = (attribute) => [...document.querySelectorAll("button")].filter((button) => button.hasAttribute(attribute));

/**
 * Replaces only the children that differ, so that polling disturbs no selection or screen reader.
 * Focus returns to the element of the same id.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement?.id;
  const wanted = present(children).map((child) => (typeof child === "string" ? new Text(child) : child));
  const current = [...parent.childNodes];
  wanted.forEach((node, index) => {
    if (!current[index]) parent.append(node);
    else if (!current[index].isEqualNode(node)) current[index].replaceWith(node);
  });
  current.slice(wanted.length).forEach((node) => node.remove());
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {string} text @param {Tone} tone */
export const badge = (text, tone) => element("span", { className: `badge ${tone}` }, text);

/** @param {Child[]} children */
export const hint = (...children) => element("p", { className: "hint" }, ...children);

export const spinner = () => element("span", { className: "spinner" });

/** Leaves alone a text that starts with an address, a key or another name. @param {string} text */
export const capitalized = (text) => text.replace(/^[a-z](?=[a-z]*( |$))/, (letter) => letter.toUpperCase());

/** Turns a name such as "release_unknown" into words. @param {string} name */
export const words = (name) => capitalized(name.replaceAll("_", " "));

/** @param {string | number} moment */
export const dateAndTime = (moment) => new Date(moment).toLocaleString([], { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

/** Leaves out today's date. @param {string | number} moment */
export function clockTime(moment) {
  const date = new Date(moment);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString([], { hourCycle: "h23" }) : dateAndTime(moment);
}

/** @param {number} seconds */
export const minutes = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

/** @param {import("./api.js").Failure} failure @param {Tone} tone */
export function failureNotice(failure, tone = "bad") {
  return element("div", { className: `notice ${tone}` },
    element("p", {}, capitalized(failure.message), " ", element("code", {}, failure.code)),
    failure.provider_note && element("blockquote", {}, element("span", { className: "hint" }, "The provider said: "), failure.provider_note));
}

/** @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  /** @param {Child} content @param {number} column */
  const cell = (content, column) => {
    const node = element("td", {}, content);
    node.dataset.heading = headings[column];
    return node;
  };
  return element("table", {},
    element("thead", {}, element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)))),
    element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells.map(cell)))));
}

/**
 * Asks before something that cannot be undone.
 * @param {string} title @param {string} text @param {string} action
 * @returns {Promise<boolean>}
 */
export function confirmed(title, text, action) {
  const dialog = control("confirm", HTMLDialogElement);
  fill(byId("confirm-title"), title);
  fill(byId("confirm-text"), text);
  fill(byId("confirm-yes"), action);
  byId("confirm-yes").onclick = () => dialog.close("yes");
  byId("confirm-no").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
