// Holding the page still for a screenshot.

import { held, hold, undoAll } from "../lib/held.js";

/** Says whether anything had to be held. */
export const holdStill = () => {
  hold(false);
  return held.undo.length > 0;
};

/** Says whether this document was being held. */
export const letGo = () => undoAll(false);
