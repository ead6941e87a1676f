// Key presses.

/** @type {(request: {target?: Target, patience: number}) => Promise<{blind: boolean}>} */
const focusForKeys = ({ target, patience }) => persist(patience, () => {
  let el = target ? findOne(target) : focusedIn(document);
  if (el && target) {
    requireEnabled(el);
    takeFocus(el);
  }
  while (el && el.contentDocument) el = focusedIn(el.contentDocument);
  if (el && isFrame(el)) throw { code: "", frame: refOf(el) };
  if (el) {
    windowOf(el).focus(); // See takeFocus.
    handOver(el);
  }
  startWatch(el, "key");
  return { blind: scriptless() };
});
