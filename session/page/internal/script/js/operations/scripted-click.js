// A click made by script, where the driver cannot place a real tap.

import { closest, elementAt, fail, focusedIn, is, isFrame, rare, running, viewportOf, watches, windowOf } from "../lib/index.js";
import { nextTask } from "../lib/task.js";

/** @type {(_: undefined, args: {at: Point, count: number}) => Promise<void>} */
export const clickByScript = async (_, { at, count }) => {
  const view = viewportOf(window);
  let point = { x: at.x + view.left, y: at.y + view.top };
  let doc = document;
  for (let frame; (frame = elementAt(doc, point)) && isFrame(frame);) {
    doc = frame.contentDocument || fail("unsupported_frame_action", "no script can click in a frame of another origin");
    point = rare("frameMatrix")(frame).inverse().transformPoint(point);
  }
  /** @type {(type: string, detail: number) => boolean} */
  const fire = (type, detail) => {
    const el = elementAt(doc, point);
    return !!el && el.dispatchEvent(new (windowOf(el)[/^pointer/.test(type) ? "PointerEvent" : "MouseEvent"])(type, {
      bubbles: true, cancelable: true, composed: true, view: windowOf(el), detail, clientX: point.x, clientY: point.y,
      buttons: +/down$/.test(type), pointerId: 1, pointerType: "touch", isPrimary: true, width: 20, height: 20,
    }));
  };
  running.acted = true;
  if (watches.current) watches.current.scripted = true;
  for (let detail = 1; detail <= count; detail++) {
    const pressed = elementAt(doc, point);
    const withMouse = fire("pointerdown", 0);
    await nextTask();
    fire("pointerup", 0);
    if (withMouse && fire("mousedown", detail)) {
      const focusable = closest(pressed, (up) => up.tabIndex >= 0 || up.isContentEditable || is(up, "[tabindex]"));
      const focused = focusedIn(doc);
      if (focusable) focusable.focus({ preventScroll: true });
      else if (focused) focused.blur();
    }
    await nextTask();
    if (withMouse) fire("mouseup", detail);
    fire("click", detail);
    if (detail === 2) fire("dblclick", detail);
  }
};
