/**
 * Lays a frame of our own over the visible area, or removes it. Input on a
 * frame never reaches the page's listeners, so probing has no side effects.
 *
 * A "marker" is a magenta square beside a green one, to be found in a
 * screenshot. A "scroller" covers everything, to be swiped.
 *
 * @param {string} key
 * @param {"marker" | "scroller" | "remove"} kind
 * @param {(result: {width?: number, height?: number, scrolled?: number}) => void} done
 */
function overlay(key, kind, done) {
  /** @type {HTMLIFrameElement | undefined} */
  const old = Reflect.get(document, key);
  const scrolled = old && old.contentWindow ? old.contentWindow.scrollY : 0;
  if (old) old.remove();
  if (kind === "remove") return done({ scrolled });

  const view = window.visualViewport || { offsetLeft: 0, offsetTop: 0, width: document.documentElement.clientWidth, height: innerHeight };
  const frame = document.createElement("iframe");
  const [inset, width, height] = kind === "marker" ? [40, 32, 16] : [0, view.width, view.height];
  // Styles are set through the object model, which a content security policy allows.
  frame.style.cssText = ["all:initial", "position:fixed", "z-index:2147483647", "color-scheme:normal",
    `left:${view.offsetLeft + inset}px`, `top:${view.offsetTop + inset}px`, `width:${width}px`, `height:${height}px`,
    ...(kind === "marker" ? ["background:linear-gradient(90deg,#f0f 50%,#0f0 50%)", "pointer-events:none"] : []),
  ].join("!important;") + "!important";
  frame.setAttribute("aria-hidden", "true");
  // Everything outside a modal dialog is inert.
  (Array.from(document.querySelectorAll("dialog[open]")).pop() || document.documentElement).appendChild(frame);
  if (frame.showPopover) {
    frame.popover = "manual";
    frame.showPopover();
  }
  Object.defineProperty(document, key, { value: frame, configurable: true });
  setTimeout(() => frame.remove(), 30000); // In case the command that removes it never comes.

  // Firefox replaces a new frame's first document a moment later.
  setTimeout(() => {
    const inner = frame.contentDocument;
    if (inner && kind === "scroller") {
      inner.documentElement.style.cssText = "height:9000px;overscroll-behavior:none";
      inner.addEventListener("mousedown", (event) => event.preventDefault()); // Leaves the focus where it is.
    }
    done({ width: view.width, height: view.height });
  }, 100);
}
