// Scrolling and swiping.

import {
  asElement, boxOf, closest, elementAt, findOne, hidesOverflow, hitTest, intersect, is, modalOf, pause, pointIn, requireEnabled, retrying,
  reveal, running, selectAll, styleOf, viewportOf, windowOf,
} from "../lib/index.js";

/**
 * Scrolls the nearest area around the target, or else the page, that can move that way.
 * @type {(target: Target | undefined, args: {at?: Point, by: Point, pages?: boolean}) => Promise<Point>}
 */
export const scrollArea = (target, { at, by: { x, y }, pages }) => retrying(() => {
  const view = viewportOf(window);
  const el = target && findOne(target);
  if (el && !hitTest(el, requireEnabled(el, true)).point) reveal(requireEnabled(el, true), "center");
  /** @type {(area: Element | null) => Point | undefined} */
  const move = (area) => {
    if (!area) return;
    const { scrollLeft, scrollTop } = area;
    area.scrollBy({ left: pages ? x * area.clientWidth : x, top: pages ? y * area.clientHeight : y, behavior: "instant" });
    const moved = { x: area.scrollLeft - scrollLeft, y: area.scrollTop - scrollTop };
    return moved.x || moved.y ? moved : undefined;
  };
  /**
   * A page that hides its overflow moves for no wheel, though it would for a script.
   * @type {(doc: Document) => Point | undefined}
   */
  const movePage = (doc) => {
    const [root, body = root] = selectAll(doc, "html,body").map((each) => styleOf(each)[Math.abs(y) >= Math.abs(x) ? "overflowY" : "overflowX"]);
    return hidesOverflow(root === "visible" ? body : root) ? undefined : move(doc.scrollingElement);
  };
  const modal = !el && !at && modalOf(document);
  // An app shell scrolls an inner area and never the window.
  let moved = el || at || modal ? undefined : movePage(document);
  const start = el || elementAt(document, at ? { x: at.x + view.left, y: at.y + view.top } : pointIn(modal ? intersect(boxOf(modal), view) : view));
  if (!moved && start && start.contentDocument) moved = movePage(start.contentDocument);
  const barrier = !moved && closest(start, (up) => !is(up, "html") && /auto|scroll/.test(styleOf(up).overflow) && ((moved = move(up)) || /contain|none/.test(styleOf(up).overscrollBehavior)));
  return moved || (!barrier && movePage((start || document.documentElement).ownerDocument)) || { x: 0, y: 0 };
});

/**
 * A swipe where the driver has no finger: it scrolls, and where nothing does, as on a carousel, it is played to the page as events.
 * @type {(target: Target | undefined, args: {by: Point, pages: boolean}) => Promise<Point>}
 */
export const swipeByScript = async (target, args) => {
  const moved = await scrollArea(target, args);
  if (moved.x || moved.y) return moved;
  const el = target ? requireEnabled(findOne(target), true) : asElement(document.documentElement);
  const win = windowOf(el);
  const box = target ? intersect(boxOf(el), viewportOf(win)) : viewportOf(win);
  /** @type {(share: number) => Point} */
  const along = (share) => pointIn(box, 0.5 + args.by.x * (0.5 - share), 0.5 + args.by.y * (0.5 - share));
  const under = elementAt(el.ownerDocument, along(0)) || el;
  running.acted = true;
  for (const [pointer, touch, share] of /** @type {const} */ ([["down", "start", 0], ["move", "move", 0.05], ["move", "move", 0.3], ["move", "move", 0.6], ["move", "move", 1], ["up", "end", 1]])) {
    const { x, y } = along(share);
    const common = { bubbles: true, cancelable: true, composed: true };
    const finger = { clientX: x, clientY: y, screenX: x, screenY: y, pageX: x + win.scrollX, pageY: y + win.scrollY, identifier: 1, target: under };
    const fingers = touch === "end" ? [] : [finger];
    under.dispatchEvent(new win.PointerEvent("pointer" + pointer, { ...common, ...finger, pointerId: 1, pointerType: "touch", isPrimary: true, buttons: fingers.length }));
    // Not every browser can construct a TouchEvent.
    under.dispatchEvent(Object.assign(new win.Event("touch" + touch, common), { touches: fingers, targetTouches: fingers, changedTouches: [finger] }));
    await pause(20).catch(() => {});
  }
  return moved;
};
