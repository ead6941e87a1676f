// The part of the page that is on the screen.

/** @type {(win: Window) => Box} */
export const viewportOf = (win) => {
  // innerWidth is inflated on some Android devices.
  const { offsetLeft: left, offsetTop: top, width, height } = win.visualViewport ||
    { offsetLeft: 0, offsetTop: 0, width: win.document.documentElement.clientWidth, height: win.innerHeight };
  return { left, top, right: left + width, bottom: top + height };
};

/** @type {() => View} */
export const measureView = () => {
  const { left, top, right, bottom } = viewportOf(window);
  return {
    left, top, width: right - left, height: bottom - top, scale: window.visualViewport ? window.visualViewport.scale : 1,
    touch: matchMedia("(pointer: coarse)").matches, hidden: document.hidden,
  };
};
