/**
 * Reports the visible area and the identity of the document, and may first
 * close the on-screen keyboard, which makes a portrait page look wide.
 * @param {boolean} closeKeyboard
 */
function measure(closeKeyboard) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const view = window.visualViewport || { width: document.documentElement.clientWidth, height: innerHeight, scale: 1, pageLeft: scrollX, pageTop: scrollY };
  if (closeKeyboard && focused && (focused.isContentEditable || focused.shadowRoot || focused.matches("input,textarea,iframe"))) focused.blur();
  return {
    width: view.width, height: view.height, scale: view.scale, ratio: devicePixelRatio, scroll: { x: view.pageLeft, y: view.pageTop },
    // Only a desktop's inner size can be trusted. It includes the scroll bars.
    innerWidth, innerHeight, touch: matchMedia("(pointer: coarse)").matches,
    born: performance.timeOrigin || performance.timing.navigationStart, url: location.href, title: document.title.slice(0, 512),
  };
}
