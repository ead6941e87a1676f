// Scrolling to a point of a frame, which scrollIntoView cannot name.

import { boxOf, outOfFrame, reveal } from "./index.js";

/**
 * Shrinks what is scrolled to with negative margins. An animation sets them without touching the DOM.
 * @type {(frame: El, at: Point) => void}
 */
export const revealPoint = (frame, at) => {
  const { x, y } = outOfFrame(frame, at);
  const { left, top, right, bottom } = boxOf(frame);
  const scrollMargin = [top - y, x - right, y - bottom, left - x].map((side) => `${side + 1}px`).join(" ");
  const margins = frame.animate({ scrollMargin: [scrollMargin, scrollMargin] }, { fill: "both" });
  reveal(frame, "center");
  margins.cancel();
};
