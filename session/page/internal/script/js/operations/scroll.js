// Scrolling and swiping.

import {
  boxOf, closest, elementAt, findOne, frameOf, intersect, isFrame, makeUsable, measureView, pointIn, requireEnabled, retrying, reveal,
  styleOf, viewportOf, watchEvents,
} from "../lib/index.js";

/**
 * Scrolls the nearest area around the target, or else the page, that can move that way.
 * @type {(target: Target | undefined, args: {at?: Point, by: Point, pages?: boolean}) => Promise<Point>}
 */
export const scrollArea = (target, { at, by: { x, y }, pages }) => retrying(() => {
  const view = viewportOf(window);
  const el = target && findOne(target);
  if (el) reveal(requireEnabled(el, true), "center");
  /** @type {(area: Element | null) => Point | undefined} */
  const move = (area) => {
    if (!area) return;
    const { scrollLeft, scrollTop } = area;
    area.scrollBy({ left: pages ? x * area.clientWidth : x, top: pages ? y * area.clientHeight : y, behavior: "instant" });
    const moved = { x: area.scrollLeft - scrollLeft, y: area.scrollTop - scrollTop };
    return moved.x || moved.y ? moved : undefined;
  };
  // An app shell scrolls an inner area and never the window.
  let moved = el || at ? undefined : move(document.scrollingElement);
  const start = el || elementAt(document, at ? { x: at.x + view.left, y: at.y + view.top } : pointIn(view));
  if (!moved && start && start.contentDocument) moved = move(start.contentDocument.scrollingElement);
  if (!moved) closest(start, (up) => /auto|scroll/.test(styleOf(up).overflow) && (moved = move(up)));
  return moved || move((start || document.documentElement).ownerDocument.scrollingElement) || { x: 0, y: 0 };
});

/** @type {(target?: Target) => Promise<Box & {view: View}>} */
export const swipeArea = (target) => retrying(async () => {
  const view = viewportOf(window);
  const surface = target ? (await makeUsable(findOne(target), true)).surface : null;
  const box = surface ? intersect(boxOf(frameOf(surface) || surface), view) : view;
  const under = elementAt(document, pointIn(box));
  watchEvents(surface, "touchstart pointerdown").blind = !!under && isFrame(under);
  return { view: measureView(), left: box.left - view.left, top: box.top - view.top, right: box.right - view.left, bottom: box.bottom - view.top };
});
