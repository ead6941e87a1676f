// Built-ins as the browser made them. Pages define a Map of their own, and old libraries replace Array.from.

const realm = (() => {
  try {
    const { matches, getAttribute } = window.Element.prototype;
    if ([window.Map, window.Set, window.WeakMap, window.WeakSet, window.Array.from, window.JSON.stringify, matches, getAttribute].every((each) => /\[native/.test("" + each))) return window;
  } catch {
    // One of them is no longer what it was.
  }
  // A new frame has its own, which outlive it.
  const frame = document.documentElement.appendChild(document.createElement("iframe"));
  const fresh = /** @type {typeof window} */ (frame.contentDocument ? frame.contentWindow : window);
  const kept = Object.fromEntries("Map Set WeakMap WeakSet Array JSON Element".split(" ").map((name) => [name, Reflect.get(fresh, name)]));
  frame.remove();
  return /** @type {typeof window} */ (kept);
})();

export const { Map, Set, WeakMap, WeakSet, Array, JSON, Element } = realm;

export const Promise = /** @type {PromiseConstructor} */ ((async () => {})().constructor);
