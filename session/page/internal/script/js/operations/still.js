// Holding the page still for a screenshot.

import { held, hold, painted, undoAll } from "../lib/held.js";
import { nextFrame } from "../lib/index.js";

/** Says whether anything had to be held. */
export const holdStill = async () => {
  hold(false);
  if (held.undo.length) await painted();
  return held.undo.length > 0;
};

/** Says whether this document was being held, once it has heard of being scrolled back. */
export const letGo = async () => {
  const wasHeld = undoAll(false);
  if (wasHeld) await nextFrame();
  return wasHeld;
};
