// What became of the input that follows a check.

import { asElement, attribute, closest, contains, focusedIn, frameOf, is, isAlive, isDisabled, isElement, isFrame, renderedText, windowOf } from "./dom.js";
import { elementAt, placeOf, reaches } from "./geometry.js";
import { cache, now } from "./state.js";
import { rare } from "./targets.js";
import { scriptless } from "./time.js";
import { isVisible } from "./visible.js";

/**
 * `heard` says that some of the input reached its target, and `received` that enough did.
 * `stray` is what it would have hit instead, and `lost` why a press became no click.
 * @typedef {{heard?: boolean, received?: boolean, stray?: El, lost?: string, opensTab?: boolean}} Seen
 *
 * `blind` says that no listener of ours can hear the input, and `scripted` that we dispatch it ourselves.
 * `settled` is whether there is no more to wait for.
 * @typedef {{seen: Seen, blind?: boolean, scripted?: boolean, settled: () => unknown, judge: () => void, stop: () => void}} Watch
 */

/**
 * `leaving` is the last event that starts a navigation unless it is cancelled.
 * @type {{current?: Watch, leaving?: {event: Event, seen: Seen, since: number}}}
 */
export const watches = {};

/** How long a watch outlives its check when no confirmation comes, in milliseconds. */
const WATCH_LIFE = 20000;

/** @type {() => Seen} */
export const stopWatch = () => {
  const { current } = watches;
  try {
    if (current) current.stop();
  } catch {
    // The watched frame navigated to another origin and took its listeners along.
  }
  return current ? current.seen : {};
};

/** @type {(el: El | null, types: string, hear: (event: Event, hit: El | null) => void) => Watch} */
export const startWatch = (el, types, hear) => {
  stopWatch();
  const win = el ? windowOf(el) : window;
  const { open } = win;
  /** @type {Seen} */
  const seen = {};
  /** @type {Event} */
  let last;
  /** @type {(event: Event) => void} */
  const listener = (event) => {
    if (event === last) return;
    last = event;
    const hit = asElement(event.composedPath().find((node) => isElement(node)) || null);
    cache.clear();
    hear(event, hit);
    const link = event.type === "click" && closest(hit, (up) => is(up, "a[href]:not([download]):not([href^='#'])"));
    if (event.type === "beforeunload" || (event.type === "submit" && hit && attribute(hit, "method") !== "dialog") || (link && /^http/.test(link.href || ""))) {
      watches.leaving = { event, seen, since: now() };
    }
    if (/^(click|submit)/.test(event.type) && closest(hit, (up) => is(up, "a[target],form[target]") && !/^(_self|_top|_parent|)$/.test(attribute(up, "target")))) seen.opensTab = true;
  };
  // A field's change, and a move of the focus within a shadow tree, are heard only inside that tree.
  /** @type {EventTarget[]} */
  const roots = [window, (focusedIn(win.document) || document).getRootNode()];
  for (let inner = el; inner; inner = frameOf(inner)) roots.push(windowOf(inner));
  /** @type {(method: "addEventListener" | "removeEventListener") => void} */
  const listen = (method) => roots.forEach((each) => (types + " submit beforeunload").split(" ").forEach((type) => each[method](type, listener, { capture: true, passive: false })));
  /** @type {typeof open} */
  const noticingOpen = (win.open = (...args) => {
    seen.opensTab = true;
    return open.apply(win, args);
  });
  const timer = setTimeout(stopWatch, WATCH_LIFE);
  listen("addEventListener");
  return (watches.current = {
    seen, blind: scriptless() || (!!el && isFrame(el)),
    settled: () => seen.heard,
    // A frame that is gone has answered with a new document.
    judge: () => void (seen.received = seen.heard || (!!el && !el.ownerDocument.defaultView)),
    stop() {
      clearTimeout(timer);
      listen("removeEventListener");
      if (win.open === noticingOpen) win.open = open;
    },
  });
};

/** @type {(el: El | null, types: string, counts?: (hit: El | null) => boolean) => Watch} */
export const watchEvents = (el, types, counts = () => true) => {
  const watch = startWatch(el, types, ({ type }, hit) => void (type !== "beforeunload" && counts(hit) && (watch.seen.heard = true)));
  return watch;
};

/** @type {(el: El | null) => Watch} */
export const watchKeys = (el) => watchEvents(el, "keydown keypress keyup input change click");

/**
 * `outlived` says that the element was still there after its own part of the press, when the mouse moved or another lost the focus.
 * `release` is what the mouse was let go on, and where the element was then, if it could be seen.
 * @typedef {{astray: boolean, at: Point, fingers: Event[], outlived?: boolean, release?: [El | null, string | false]}} Press
 */

/** @type {(el: El, point: Point) => boolean} */
export const isAt = (el, point) => isAlive(el) && !isDisabled(el) && reaches(el, elementAt(el.ownerDocument, point));

/** How long a phone may take to turn a lifted finger into a click, in milliseconds. */
const CLICK_DELAY = 350;

/**
 * Counts the clicks that reach el. The page may shift while the command
 * travels, so whatever lands elsewhere is swallowed before the page sees it.
 * `until` is the event that completes one, and `avoids` names the parts of el on which a press is astray too.
 * @type {(el: El, count: number, avoids: (hit: El) => boolean, until?: string) => void}
 */
export const watchClicks = (el, count, avoids, until = "click") => {
  const place = placeOf(el);
  const text = renderedText(el, 80);
  let presses = 0;
  let clicks = 0;
  let lastEvent = 0;
  /**
   * The press that has not yet become a click.
   * @type {Press | undefined}
   */
  let press;
  /**
   * That one, and any before it that became none.
   * @type {Press[]}
   */
  const unanswered = [];

  const loss = () => unanswered.map((each) => rare("lossOf")(el, each, place, text)).find(Boolean);

  const watch = startWatch(el, "pointerdown touchstart mousemove mousedown blur change pointerup touchend mouseup click auxclick contextmenu dblclick", (event, hit) => {
    const { type, clientX: x, clientY: y } = /** @type {MouseEvent} */ (event);
    const onTarget = reaches(el, hit) && !isDisabled(el);
    if ((!event.isTrusted && !watch.scripted) || /submit|unload/.test(type)) return;
    if (/blur|change|move/.test(type)) {
      // What happens to the element from here on is not its answer to the press.
      if (press && press.outlived === undefined) press.outlived = isAt(el, press.at);
      return;
    }
    lastEvent = now();
    if (clicks < count && (type === "pointerdown" || (!press && type === "mousedown"))) {
      unanswered.push(press = { astray: !onTarget || !!seen.stray || avoids(asElement(hit)), at: { x, y }, fingers: [] });
      if (press.astray) seen.stray = seen.stray || hit || asElement(document.body);
      else seen.heard = !!++presses;
    }
    if (!press && !(type === "dblclick" && seen.stray)) return;
    if (press && type === "mouseup") press.release = [hit, isVisible(el) && placeOf(el)];
    if (press && onTarget && /mouse/.test(type)) press.outlived = type === "mouseup" ? false : undefined;
    // An ancestor that captured the pointer gets the click, as it would a person's.
    const counts = press && !press.astray && (onTarget || !/mousedown|click/.test(type) || (!!hit && contains(hit, el) && isAt(el, press.at)));
    if (!counts) {
      if (event.cancelable) event.preventDefault();
      event.stopImmediatePropagation();
    } else if (press && /touch/.test(type)) {
      press.fingers.push(event);
    } else if (type === until) {
      clicks++;
      unanswered.pop();
      press = undefined;
    }
  });
  const { seen } = watch;
  watch.settled = () => clicks >= count || (lastEvent && now() - lastEvent > CLICK_DELAY && (seen.stray || (presses >= count && !loss())));
  watch.judge = () => {
    const answered = !el.ownerDocument.defaultView;
    if (presses && clicks < count && !answered) seen.lost = presses < count ? `only ${presses} of ${count} presses reached the element` : loss();
    seen.received = answered || (presses > 0 && !seen.lost);
  };
};
