// Scrolling and swiping.

/**
 * Scrolls the nearest area around the target, or else the page, that can move that way.
 * @type {(request: {target?: Target, at?: Point, by: Point, pages?: boolean, patience: number}) => Promise<Point>}
 */
const scrollArea = ({ target, at, by: { x, y }, pages, patience }) => persist(patience, () => {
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

/** @type {(request: {target?: Target, patience: number}) => Promise<Box & {blind: boolean}>} */
const swipeArea = ({ target, patience }) => persist(patience, async () => {
  const view = viewportOf(window);
  const surface = target ? (await makeUsable(findOne(target), true)).surface : null;
  const box = surface ? intersect(boxOf(frameOf(surface) || surface), view) : view;
  const under = elementAt(document, pointIn(box));
  startWatch(surface, "swipe");
  return { blind: !!under && isFrame(under), left: box.left - view.left, top: box.top - view.top, right: box.right - view.left, bottom: box.bottom - view.top };
});
