// Shows a recipe, disturbs it, and reports what was activated. The top document takes its
// commands from the test's socket, and each passes them on to the frame that it holds.

/** @typedef {{target: string, badge?: boolean, wrappers: string[], change?: string, moment?: string, brief?: boolean, outer?: boolean}} Recipe */

/** How long a brief change lasts, in milliseconds. */
const BRIEF = 150;

/** @type {string[]} */
let activated = [];
/** This document's part of the page. @type {{root: HTMLElement, frame?: HTMLIFrameElement, disturb?: () => void}} */
let shown;

/** @type {(change: () => (() => void) | void, recipe: Recipe) => void} */
const apply = (change, { brief }) => {
  const undo = change();
  if (brief) setTimeout(undo, BRIEF);
};

/** @type {(parent: Element, node: HTMLElement) => () => void} */
const addFor = (parent, node) => (parent.append(node), () => node.remove());

/** Changes to the whole page. */
const outerChanges = {
  shift: () => shown.root.prepend(decoy("Banner", "width:300px;height:36px")),
  cover() { // Only a modal dialog can cover another.
    const cover = decoy("Cover", "width:100%;height:100%;max-width:none;max-height:none", "dialog");
    const undo = addFor(shown.root, cover);
    cover.showModal();
    return undo;
  },
};

/** The target with its neighbours. @type {(recipe: Recipe) => Piece} */
const core = (recipe) => {
  let disturbed = false;
  const disturb = (shown.disturb = () => {
    if (disturbed) return;
    disturbed = true;
    apply(changes[recipe.change], recipe);
  });
  const make = () => targets[recipe.target](() => {
    record("target");
    if (recipe.moment === "click") disturb();
  });
  let target = make();
  const row = box("", 140, 32, target).node;
  if (recipe.badge) row.append(decoy("Badge", "position:absolute;left:0;top:0;width:84px;height:32px"));
  const field = html(`<input aria-label=Note inputmode=none style="display:block;box-sizing:border-box;width:140px;height:24px">`);
  const piece = box("", 140, 152, field, decoy("Above", "width:140px;height:32px"), row, decoy("Below", "width:140px;height:32px"));
  const changes = {
    redraw: () => target.replaceWith((target = make())),
    shift: () => row.before(decoy("Banner", "width:140px;height:32px")),
    cover: () => addFor(piece.node, decoy("Cover", "position:absolute;inset:0;width:100%;height:100%")),
    remove: () => (target.remove(), () => row.prepend(target)),
    hide: () => ((row.style.visibility = "hidden"), () => (row.style.visibility = "")),
    disable: () => (setDisabled(target, true), () => setDisabled(target, false)),
  };
  if (recipe.moment === "blur") {
    onceShown.push(() => (field.focus({ preventScroll: true }), field.addEventListener("blur", disturb)));
  } else if (recipe.moment !== "click") {
    row.addEventListener(recipe.moment === "hover" ? "mousemove" : recipe.moment, disturb);
  }
  return piece;
};

/** @type {(command: string, recipe: Recipe) => Promise<void>} */
const passOn = (command, recipe) => new Promise((resolve, reject) => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => (data ? reject(new Error(data)) : resolve());
  shown.frame.contentWindow.postMessage({ command, recipe }, "*", [port2]);
});

/** Resolves once this document's earlier messages have reached the top. */
const flush = () => new Promise((resolve) => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = resolve;
  top.postMessage({}, "*", [port2]);
});

/** @type {Record<string, (recipe: Recipe) => Promise<unknown>>} */
const commands = {
  async show(recipe) {
    shown?.root.remove();
    shown = { root: html("<div></div>") };
    const split = recipe.wrappers.findIndex((name) => name in frameAttributes);
    let loaded;
    if (split >= 0) {
      shown.frame = html(`<iframe id=frame ${frameAttributes[recipe.wrappers[split]]()} style="display:block;width:220px;height:200px;border:3px solid;padding:5px"></iframe>`);
      loaded = new Promise((resolve) => (shown.frame.onload = resolve));
    }
    const inner = shown.frame ? box("", 236, 280, filler(32), shown.frame, filler(32)) : core(recipe);
    const own = split < 0 ? recipe.wrappers : recipe.wrappers.slice(0, split);
    shown.root.append(own.reduceRight((piece, name) => wrappers[name](piece), inner).node);
    document.body.append(shown.root);
    scrollTo(0, 0);
    onceShown.splice(0).forEach((step) => step());
    await loaded;
    if (shown.frame) await passOn("show", { ...recipe, wrappers: recipe.wrappers.slice(split + 1) });
    activated = [];
  },
  async disturb(recipe) {
    if (recipe.outer) apply(outerChanges[recipe.change], recipe);
    else if (shown.frame) await passOn("disturb", recipe);
    else shown.disturb();
  },
  async report(recipe) {
    if (shown.frame) await passOn("report", recipe);
    await flush();
  },
};

/** Returns what went wrong, or "". @type {(message: {command: string, recipe: Recipe}) => Promise<string>} */
const obey = ({ command, recipe }) => commands[command](recipe).then(() => "", String);

addEventListener("message", async ({ data, ports: [port] }) => {
  if (data.activated) activated.push(data.activated);
  else port?.postMessage(data.command ? await obey(data) : "");
});

if (window === top) {
  document.querySelector("[name=viewport]").content = new URLSearchParams(location.search).get("viewport");
  // Empty frames keep the other sites' processes alive from page to page.
  for (const kind of ["foreign-frame", "sandboxed-frame"]) document.body.append(html(`<iframe hidden ${frameAttributes[kind]()}></iframe>`));
  const socket = new WebSocket(`ws://${location.host}/socket`);
  socket.onmessage = async ({ data }) => socket.send(JSON.stringify({ error: await obey(JSON.parse(data)), activated }));
}
