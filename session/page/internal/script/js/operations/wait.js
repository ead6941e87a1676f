// Waiting for a state of the page.

import {
  asElement, clip, collapse, describe, fail, findAll, isField, isSecret, nodeOf, renderedText, retrying, surfaceOf, valueOf,
} from "../lib/index.js";

/** @type {(target: Target | undefined, args: {state: string, text?: string, url?: string}) => Promise<{nodes: PageNode[]}>} */
export const wait = (target, { state, text, url }) => retrying(() => {
  /** @type {(reason: string) => never} */
  const unmet = (reason) => fail("wait_timeout", reason, true);
  if (url && !location.href.includes(url)) unmet(`the URL does not contain "${url}"`);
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
