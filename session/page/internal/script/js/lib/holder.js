// Where positioned elements belong.

import { closest, is, parentOf, styleOf } from "./index.js";

/** @type {(el: El) => boolean} */
const trapsFixed = (el) => {
  const style = styleOf(el);
  return ["transform", "translate", "rotate", "scale", "perspective", "filter", "backdrop-filter"].some((name) => !/^(none)?$/.test(style.getPropertyValue(name))) ||
    /transform|filter|perspective|paint|layout|strict|content\b/.test(style.willChange + style.contain);
};

/**
 * The element whose scrolling moves el.
 * @type {(el: El) => El | null}
 */
export const holderOf = (el) => {
  const { position } = styleOf(el);
  if (!/absolute|fixed/.test(position)) return parentOf(el);
  if (position === "fixed" && is(el, "dialog,[popover]")) return null; // in the top layer
  return closest(parentOf(el), (up) => trapsFixed(up) || (position === "absolute" && styleOf(up).position !== "static"));
};
