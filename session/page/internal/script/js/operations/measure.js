// The geometry that goes with a screenshot.

import { measureView, nextFrame } from "../lib/base.js";

/**
 * May first close the on-screen keyboard, which makes a portrait page look wide.
 * @param {undefined} _
 * @param {{closeKeyboard?: boolean}} args
 */
export const measure = async (_, { closeKeyboard }) => {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  if (closeKeyboard && focused && (focused.isContentEditable || focused.shadowRoot || focused.matches("input,textarea,iframe"))) focused.blur();
  await nextFrame(); // A page that has just loaded may not have been drawn.
  const view = measureView();
  return {
    ...view, ratio: devicePixelRatio, scroll: { x: scrollX + view.left, y: scrollY + view.top }, screen: { x: screen.width, y: screen.height },
    // Only a desktop's inner size can be trusted. It includes the scroll bars.
    innerWidth, innerHeight,
  };
};
