// A frame of our own over the visible area. Input on a frame never reaches the
// page's listeners, so probing has no side effects.

import { eventually, measureView, pause } from "../lib/base.js";

/** @type {{frame?: HTMLIFrameElement, tapped?: Point}} */
let shown = {};

/** @type {{scrolled?: number, tapped?: Point}} */
let outcome = {};

/**
 * A "marker" is a magenta square beside a green one, to be found in a
 * screenshot. A "probe" covers everything, to be tapped or swiped.
 * @type {(_: undefined, args: {kind: "marker" | "probe"}) => Promise<View>}
 */
export const showOverlay = async (_, { kind }) => {
  if (shown.frame) shown.frame.remove();
  const view = measureView();
  const frame = document.createElement("iframe");
  /** @type {typeof shown} */
  const current = (shown = { frame });
  const [inset, width, height] = kind === "marker" ? [40, 32, 16] : [0, view.width, view.height];
  // Styles are set through the object model, which a content security policy allows.
  frame.style.cssText = ["all:initial", "position:fixed", "z-index:2147483647", "color-scheme:normal",
    `left:${view.left + inset}px`, `top:${view.top + inset}px`, `width:${width}px`, `height:${height}px`,
    ...(kind === "marker" ? ["background:linear-gradient(90deg,#f0f 50%,#0f0 50%)", "pointer-events:none"] : []),
  ].join("!important;") + "!important";
  frame.setAttribute("aria-hidden", "true");
  // Everything outside a modal dialog is inert.
  (Array.from(document.querySelectorAll("dialog[open]")).pop() || document.documentElement).appendChild(frame);
  if (frame.showPopover) {
    frame.popover = "manual";
    frame.showPopover();
  }
  setTimeout(() => frame.remove(), 30000); // In case the command that removes it never comes.

  await pause(100); // Firefox replaces a new frame's first document a moment later.
  const inner = frame.contentDocument;
  if (inner && kind === "probe") {
    inner.documentElement.style.cssText = "height:9000px;overscroll-behavior:none;cursor:pointer";
    inner.addEventListener("mousedown", (event) => event.preventDefault()); // Leaves the focus where it is.
    // The click is a tap's last event, so none is left to hit the page.
    inner.documentElement.addEventListener("click", ({ clientX, clientY }) => {
      const { left, top } = frame.getBoundingClientRect();
      current.tapped = { x: left + clientX - view.left, y: top + clientY - view.top };
    });
  }
  return view;
};

/**
 * Says how far the overlay was scrolled, and where in the visual viewport it was tapped.
 * @type {(_: undefined, args: {awaitTap?: boolean}) => Promise<typeof outcome>}
 */
export const hideOverlay = async (_, { awaitTap }) => {
  if (awaitTap) await eventually(1500, () => shown.tapped || !shown.frame);
  const { frame, tapped } = shown;
  if (frame) {
    outcome = { tapped, scrolled: frame.contentDocument ? frame.contentDocument.documentElement.getBoundingClientRect().top * -1 : 0 };
    frame.remove();
  }
  shown = {};
  return outcome;
};
