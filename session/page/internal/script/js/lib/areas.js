// The areas that clip an element, and scrolling them for a screenshot.

import { held, override } from "./held.js";
import { holderOf } from "./holder.js";
import { asElement, boxOf, intersect, is, isInline, styleOf, viewportOf, windowOf } from "./index.js";

/**
 * Whether el stays where it is on the screen.
 * @type {(el: El) => boolean}
 */
export const isFixed = (el) => styleOf(el).position === "fixed" && !holderOf(el);

/** @type {(el: El) => El[]} */
const holdersOf = (el) => {
  const holders = [];
  for (let up = holderOf(el); up; up = holderOf(up)) holders.push(up);
  return holders;
};

/**
 * The elements that clip el, from the inside out. The window's own overflow is on the root or the body.
 * @type {(el: El) => El[]}
 */
export const areasAround = (el) => holdersOf(el).filter((up) => styleOf(up).overflow !== "visible" && !isInline(up, styleOf(up)) && !is(up, "html,svg *") &&
  !(is(up, "body") && styleOf(asElement(up.parentNode)).overflow === "visible"));

/** @type {(el: El) => number} */
export const zoomOf = (el) => (el.offsetWidth && Math.abs(boxOf(el).width - el.offsetWidth) > 1 ? boxOf(el).width / el.offsetWidth : 1);

/**
 * The part of an area through which its content shows.
 * @type {(area: El) => Box}
 */
const portOf = (area) => {
  const { overflowX, overflowY } = styleOf(area);
  const { clientLeft, clientTop, clientWidth, clientHeight, offsetWidth = clientWidth, offsetHeight = clientHeight } = area;
  const { left, top, right, bottom } = boxOf(area);
  const zoom = zoomOf(area);
  const [x, y] = [overflowX, overflowY].map((overflow) => (overflow === "visible" ? 1e9 : 0));
  return {
    left: left + clientLeft * zoom - x, right: right - (offsetWidth - clientWidth - clientLeft) * zoom + x,
    top: top + clientTop * zoom - y, bottom: bottom - (offsetHeight - clientHeight - clientTop) * zoom + y,
  };
};

/**
 * What can be seen now of anything that lies where el does.
 * @type {(el: El) => Box}
 */
export const clipAround = (el) => areasAround(el).map(portOf).reduce(intersect, viewportOf(windowOf(el)));

/** @type {(box: Box, x: number, y: number, zoom?: number) => Box} */
export const moved = (box, x, y, zoom = 1) => ({ left: x + box.left * zoom, top: y + box.top * zoom, right: x + box.right * zoom, bottom: y + box.bottom * zoom });

/**
 * The least scrolling that shows box, or else its first corner.
 * @type {(box: Box, port: Box) => Point}
 */
const wayTo = (box, port) => {
  /** @type {(start: number, end: number) => number} */
  const way = (start, end) => Math.min(Math.floor(start + 0.01), Math.max(0, Math.ceil(end - 0.01)));
  return { x: way(box.left - port.left, box.right - port.right), y: way(box.top - port.top, box.bottom - port.bottom) };
};

/**
 * Moves the visible part of a window within its layout, as under a keyboard or a zoom. Only scrollIntoView can.
 * @type {(win: Window, to: Point) => void}
 */
const pan = (win, { x, y }) => {
  const { left, top, right } = viewportOf(win);
  if (Math.abs(win.scrollX + left - x) + Math.abs(win.scrollY + top - y) < 1) return;
  const probe = win.document.createElement("div");
  const padding = override(win.document.documentElement, "scroll-padding", "0px");
  probe.style.cssText = "all:initial;position:absolute;width:2px;height:1px;left:0;top:0";
  const origin = win.document.documentElement.appendChild(probe).getBoundingClientRect();
  Object.assign(probe.style, { left: `${x + (right - left) / 2 - 1 - win.scrollX - origin.left}px`, top: `${y - win.scrollY - origin.top}px` });
  probe.scrollIntoView({ block: "start", inline: "center", behavior: "instant" }); // The start depends on the language.
  probe.remove();
  padding();
};

/**
 * Hides a scroll bar that lies over the content, as it fades in and out. One that takes room is left alone.
 * @type {(area: El) => void}
 */
export const hideScrollBars = (area) => {
  const win = windowOf(area);
  const { borderRightWidth, borderBottomWidth } = styleOf(area);
  const room = is(area, "html") ? !win.matchMedia("(pointer: coarse)").matches && win.innerWidth - viewportOf(win).right + win.innerHeight - viewportOf(win).bottom
    : area.offsetWidth - area.clientWidth - area.clientLeft - parseFloat(borderRightWidth) + area.offsetHeight - area.clientHeight - area.clientTop - parseFloat(borderBottomWidth);
  if (+room < 3) held.undo.push(override(area, "scrollbar-width", "none"));
};

/**
 * Where we last left each area that we have scrolled.
 * @type {Map<El, string>}
 */
const scrolled = new Map();

/**
 * Scrolls an area, or for the root its window, until the page is let go.
 * @type {(area: El, by: Point) => void}
 */
const scroll = (area, by) => {
  if (!by.x && !by.y) return;
  const win = windowOf(area);
  const whole = is(area, "html");
  const place = () => (whole ? { x: win.scrollX, y: win.scrollY } : { x: area.scrollLeft, y: area.scrollTop });
  const corner = () => ({ x: win.scrollX + viewportOf(win).left, y: win.scrollY + viewportOf(win).top });
  /** @type {(to: Point, seenFrom: Point) => void} */
  const go = ({ x, y }, seenFrom) => {
    (whole ? win : area).scrollTo({ left: x, top: y, behavior: "instant" });
    if (whole && win === win.top) pan(win, seenFrom);
  };
  const [from, seenFrom] = [place(), corner()];
  if (!scrolled.has(area)) {
    if (!whole) hideScrollBars(area);
    if (styleOf(area).scrollSnapType !== "none") held.undo.push(override(area, "scroll-snap-type", "none"));
    held.undo.push((abandoned) => {
      if (!abandoned || scrolled.get(area) === JSON.stringify(place())) go(from, seenFrom);
      scrolled.delete(area);
    });
  }
  go({ x: from.x + by.x, y: from.y + by.y }, { x: seenFrom.x + by.x, y: seenFrom.y + by.y });
  scrolled.set(area, JSON.stringify(place()));
};

/**
 * Scrolls as a person could to show want, a box that moves with el, and returns what then shows of it.
 * @type {(el: El, want: Box) => Box}
 */
export const bringIntoView = (el, want) => {
  const root = asElement(el.ownerDocument.documentElement);
  const pinned = [el, ...holdersOf(el)].some(isFixed);
  for (const area of [...areasAround(el), root]) {
    const port = () => (area === root ? viewportOf(windowOf(el)) : portOf(area));
    const [x, y] = [styleOf(area).overflowX, styleOf(area).overflowY].map((overflow) => (area === root ? !pinned : /auto|scroll/.test(overflow)));
    const [before, way] = [boxOf(el), wayTo(want, port())];
    scroll(area, { x: x ? way.x : 0, y: y ? way.y : 0 });
    want = intersect(moved(want, boxOf(el).left - before.left, boxOf(el).top - before.top), port());
  }
  return want;
};
