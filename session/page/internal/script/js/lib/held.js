// Changes that last for one screenshot, and how each is undone.

import { nextFrame } from "./index.js";

/** Waits until a change is on the screen, since WebKit's screenshot may be of the frame before. */
export const painted = () => nextFrame().then(nextFrame);

/**
 * `undo` is empty while the page is as it was found. Its functions are told if the caller has long gone.
 * @type {{undo: ((abandoned: boolean) => void)[], timer?: ReturnType<typeof setTimeout>}}
 */
export const held = { undo: [] };

/** @type {WeakSet<Node | AnimationEffect>} */
let seen = new WeakSet();

/**
 * Puts the page back, and says whether there was anything to put back.
 * @type {(abandoned: boolean) => boolean}
 */
export const undoAll = (abandoned) => {
  const steps = held.undo.splice(0).reverse();
  clearTimeout(held.timer);
  seen = new WeakSet();
  steps.forEach((step) => step(abandoned));
  return steps.length > 0;
};

/**
 * Gives el a style and returns what takes it away. An animation does that without touching the
 * DOM, starting a transition or meeting a content security policy; only !important beats it.
 * @type {(el: HTMLElement, name: string, value: string) => () => void}
 */
export const override = (el, name, value) => {
  const computed = getComputedStyle(el);
  const frame = { [name.replace(/-(.)/g, (_, letter) => letter.toUpperCase())]: value };
  const animation = el.animate([frame, frame], 1);
  animation.pause(); // A finished one would make the browser discard the page's own.
  if (!el.style || [value, ""].includes(computed.getPropertyValue(name))) return () => animation.cancel();
  animation.cancel();
  const [styled, old, priority] = [el.hasAttribute("style"), el.style.getPropertyValue(name), el.style.getPropertyPriority(name)];
  /** @type {(to: string, weight: string) => void} */
  const set = (to, weight) => {
    el.style.setProperty(name, to, weight);
    el.getAnimations().forEach((each) => Reflect.get(each, "transitionProperty") === name && each.cancel());
  };
  set(value, "important");
  return () => {
    set(old, priority);
    if (!styled && !el.getAttribute("style")) el.removeAttribute("style");
  };
};

/**
 * Makes an endless animation show its first frame, and another its last, by an easing that is constant. It runs
 * on unseen, so the page gets its events when it would have. Pausing, seeking or detaching it would change those.
 * @type {(animation: Animation, evenFinite: boolean) => void}
 */
const freeze = ({ effect, playState, playbackRate }, evenFinite) => {
  if (!effect || seen.has(effect) || playState !== "running") return;
  const { endTime, easing, direction = "", iterations = 1 } = effect.getComputedTiming();
  // One that follows scrolling has no time, and holds still by itself.
  if (typeof endTime !== "number" || (endTime < Infinity && !evenFinite)) return;
  const turns = +/reverse/.test(direction) + (/alternate/.test(direction) ? Math.ceil(iterations) - 1 : 0);
  const atEnd = endTime < Infinity && playbackRate > 0 && turns % 2 === 0;
  // Steps do not apply while an animation is delayed, but older browsers have nothing better.
  const ending = window.CSS.supports("animation-timing-function", "linear(1,1)") ? "linear(1,1)" : "step-start";
  seen.add(effect);
  effect.updateTiming({ easing: atEnd ? ending : "step-end" });
  held.undo.push(() => effect.updateTiming({ easing }));
};

/** @type {(svg: SVGSVGElement | null) => void} */
const pauseDrawing = (svg) => {
  if (!svg || svg.animationsPaused()) return;
  const time = svg.getCurrentTime();
  svg.pauseAnimations();
  svg.setCurrentTime(0);
  held.undo.push(() => {
    svg.setCurrentTime(time);
    svg.unpauseAnimations();
  });
};

/** @type {(root: Document | ShadowRoot, evenFinite: boolean) => void} */
const holdTree = (root, evenFinite) => {
  const focused = /** @type {El | null} */ (root.activeElement);
  if (focused && !seen.has(focused) && (focused.isContentEditable || focused.matches("input,textarea"))) {
    seen.add(focused);
    held.undo.push(override(focused, "caret-color", "rgba(0, 0, 0, 0)"));
    // WebKit keeps a painted caret until it blinks, unless the field is painted anew. This style asks for that, and changes only scaled images.
    if (/AppleWebKit\/6/.test(navigator.userAgent)) held.undo.push(override(focused, "image-rendering", "crisp-edges"));
  }
  for (const el of /** @type {NodeListOf<El>} */ (root.querySelectorAll("*"))) {
    const inner = el.shadowRoot || el.contentDocument;
    if (inner && "activeElement" in inner) holdTree(inner, evenFinite);
    if (/^animate/.test(el.localName) && el.getAttribute("repeatCount") === "indefinite") pauseDrawing(el.closest("svg"));
  }
  if (root.getAnimations) root.getAnimations().forEach((animation) => freeze(animation, evenFinite));
};

/**
 * Hides the caret and stops endless animations, here and in the frames that we can see into. It may be called again.
 * @type {(evenFinite: boolean) => void}
 */
export const hold = (evenFinite) => {
  clearTimeout(held.timer);
  held.timer = setTimeout(() => undoAll(true), 30000); // In case the request that lets go never comes.
  holdTree(document, evenFinite);
};
