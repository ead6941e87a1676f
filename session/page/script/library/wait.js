// Waiting inside the page, which costs no round trips.

/** A sandboxed document runs no timers and no listeners, so nothing in it can be awaited. */
const scriptless = () => matchMedia("(scripting: none)").matches;

/** @type {(millis: number) => Promise<unknown>} */
const pause = (millis) => new Promise((resume) => (scriptless() ? resume(0) : setTimeout(resume, millis)));

/** Resolves after the next frame, or soon in a tab that draws none. */
const nextFrame = () => Promise.race([new Promise((resume) => requestAnimationFrame(resume)), pause(100)]);

/**
 * Repeats attempt while it fails in a way that time may mend.
 * @template T
 * @param {number} patience in milliseconds
 * @param {() => T | Promise<T>} attempt
 * @returns {Promise<T>}
 */
const persist = async (patience, attempt) => {
  const end = performance.now() + patience;
  for (;;) {
    const began = performance.now();
    try {
      labelIndex.clear();
      return await attempt();
    } catch (error) {
      const now = performance.now();
      if (!(/** @type {Failure} */ (error).retry) || now >= end || scriptless()) throw error;
      // On a large page, leave the page at least half of the time.
      await pause(Math.min(Math.max(50, now - began), end - now));
    }
  }
};

/**
 * Resolves once test holds, or after patience with false.
 * @type {(patience: number, test: () => unknown) => Promise<boolean>}
 */
const eventually = (patience, test) => persist(patience, () => !!test() || fail("", "", true)).catch(() => false);

/** @type {(request: {target?: Target, state: string, text?: string, url?: string, patience: number}) => Promise<{nodes: PageNode[]}>} */
const wait = ({ target, state, text, url, patience }) => persist(patience, () => {
  /** @type {(reason: string) => never} */
  const unmet = (reason) => fail("wait_timeout", reason, true);
  if (url && !location.href.includes(url)) unmet("the URL is another");
  /** @type {El[]} */
  let all = [];
  try {
    all = target ? findAll(target) : [asElement(document.body || document.documentElement)];
  } catch (error) {
    const { code, message, retry } = /** @type {Failure} */ (error);
    if (state !== "hidden" && retry) unmet(message);
    if (state !== "hidden" || !(retry || code === "stale_reference")) throw error;
  }
  /** @type {(el: El) => string} */
  const content = (el) => (isField(el) ? (isSecret(el) ? "" : collapse(valueOf(el))) : renderedText(el) || (state === "present" && collapse(el.textContent || "")) || "");
  const shown = state === "present" || !target ? all : all.filter(surfaceOf);
  const found = text ? shown.filter((el) => content(el).includes(collapse(text))) : shown;
  if (state === "hidden") {
    if (found.length) unmet(describe(found[0]) + " is still visible");
  } else if (!found.length) {
    unmet(shown.length ? `the text is "${clip(content(shown[0]), 200)}"` : all.length ? "it is there but not visible" : "nothing matches");
  }
  return { nodes: target ? found.slice(0, 20).map(nodeOf) : [] };
});
