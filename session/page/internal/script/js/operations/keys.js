// Before a key press.

import { askInFrame, findOne, isFrame, requireEnabled, retrying, scriptless, takeFocus, watchKeys, windowOf } from "../lib/index.js";
import { keyTaker } from "../lib/focus.js";

/** @type {(target?: Target) => Promise<void>} */
export const focusForKeys = (target) => retrying(() => {
  if (target) {
    const el = findOne(target);
    requireEnabled(el);
    takeFocus(el);
  }
  const el = keyTaker();
  if (el && isFrame(el)) askInFrame(el);
  if (el) windowOf(el).focus(); // See takeFocus.
  watchKeys(el).blind = scriptless();
});
