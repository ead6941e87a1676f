// What a page is about: a target named "Buy now", among decoys that must never be activated.

/** @typedef {{node: HTMLElement, width: number, height: number}} Piece */

/** @type {(markup: string, ...children: Node[]) => HTMLElement} */
const html = (markup, ...children) => {
  const node = document.createRange().createContextualFragment(markup).firstChild;
  node.append(...children);
  return node;
};

/** @type {(name: string) => void} */
const record = (name) => top.postMessage({ activated: name }, "*");

/** A decoy acts on any part of a click. @type {(name: string, style: string, tag?: string) => HTMLElement} */
const decoy = (name, style, tag = "button") => {
  const node = html(`<${tag} style="display:block;box-sizing:border-box;margin:0;padding:0;border:0;background:#fcc;${style}">${name}</${tag}>`);
  for (const type of ["pointerdown", "mousedown", "click"]) {
    node.addEventListener(type, (event) => {
      event.stopPropagation();
      record(`${name} (${type})`);
    });
  }
  return node;
};

const FULL = "display:block;box-sizing:border-box;width:140px;height:32px;margin:0;background:#cfc";

customElements.define("x-button", class extends HTMLElement {
  constructor() {
    super();
    this.attachShadow({ mode: "open" }).append(html(`<button style="${FULL}"><slot></slot></button>`));
  }
});

/** @type {(node: HTMLElement, type: string, act: (event: Event) => void) => HTMLElement} */
const on = (node, type, act) => (node.addEventListener(type, act), node);

/** @type {(act: () => void) => (event: Event) => void} */
const instead = (act) => (event) => (event.preventDefault(), act());

const button = () => html(`<button style="${FULL}">Buy now</button>`);

/** Each makes a target that calls act when it is activated. @type {Record<string, (act: () => void) => HTMLElement>} */
const targets = {
  button: (act) => on(button(), "click", act),
  checkbox: (act) => on(html(`<input type=checkbox aria-label="Buy now" style="margin:8px">`), "change", act),
  "drawn-checkbox": (act) => on(html(`<label style="${FULL};position:relative"><input type=checkbox style="position:absolute;opacity:0;width:1px;height:1px">Buy now</label>`), "change", act),
  "aria-button": (act) => on(html(`<div role=button tabindex=0 style="${FULL}">Buy now</div>`), "click", (event) => event.currentTarget.ariaDisabled || act()),
  component(act) {
    const host = html(`<x-button style="display:block"><b>Buy now</b></x-button>`);
    on(document.adoptNode(host), "click", (event) => event.composedPath().some((node) => node.localName === "button" && !node.disabled) && act());
    return host;
  },
  "on-pointerdown": (act) => on(button(), "pointerdown", act),
  "on-mousedown": (act) => on(button(), "mousedown", instead(act)),
  "on-touchend": (act) => on(on(button(), "touchend", instead(act)), "click", act),
  link: (act) => on(html(`<a href=#buy>Buy now</a>`), "click", instead(act)),
  // The centre of its bounding box is not on it.
  "wrapped-link": (act) => html(`<div style="text-indent:105px"></div>`, on(html(`<a href=#buy>Buy now</a>`), "click", instead(act))),
  svg: (act) => on(html(`<svg width=140 height=32 style="display:block;pointer-events:none"><g role=button aria-label="Buy now" style="pointer-events:auto"><circle cx=40 cy=16 r=14 /></g></svg>`), "click", act),
  icon: (act) => on(html(`<button aria-label="Buy now" style="${FULL};width:10px;height:10px;padding:0;margin:11px"></button>`), "click", act),
  card: (act) => on(html(`<div role=link tabindex=0 aria-label="Buy now" style="${FULL};position:relative">Tea</div>`, decoy("Delete", "position:absolute;left:50px;top:4px;width:40px;height:24px")), "click", act),
};

/** @type {(target: HTMLElement, disabled: boolean) => void} */
const setDisabled = (target, disabled) => {
  const control = (target.shadowRoot ?? target).querySelector("button,input") ?? target;
  if ("disabled" in control) control.disabled = disabled;
  else control.ariaDisabled = disabled ? "true" : null;
};
