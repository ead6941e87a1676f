// Where keys go.

import { focusedIn } from "./dom.js";

/** The element that gets the keys, in whichever same-origin frame. */
export const keyTaker = () => {
  let el = focusedIn(document);
  while (el && el.contentDocument) el = focusedIn(el.contentDocument);
  return el;
};

