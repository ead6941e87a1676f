// Waiting for a state of the page.

import {
  asElement, clip, collapse, describe, fail, findAll, isField, nodeOf, now, rare, retrying, running, surfaceOf, textOf,
} from "../../lib/index.js";

/**
 * `checks` are the rarer conditions; see conditions.js.
 * @type {(target: Target | undefined, args: {state: string, text?: string, url?: string, checks?: Check[]}, script?: () => Promise<unknown>) => Promise<{nodes: PageNode[]}>}
 */
export const wait = (target, { state, text, url, checks }, script) => retrying(async () => {
  /** @type {(reason: string) => never} */
  const unmet = (reason) => fail("wait_timeout", reason, true);
  if (url && !location.href.includes(url)) unmet(`the URL is ${location.origin + location.pathname}, without "${url}"`);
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
  const content = (el) => textOf(el) || (state === "present" && !isField(el) && collapse(el.textContent || "")) || "";
  const shown = state === "present" || !target ? all : all.filter(surfaceOf);
  let found = text ? shown.filter((el) => content(el).includes(collapse(text))) : shown;
  const counted = checks && checks.some(({ kind }) => kind === "count");
  if (state !== "hidden" && !counted && !found.length) {
    unmet(shown.length ? `wanted text with "${text}", but it is "${clip(content(shown[0]), 200)}"` : all.length ? "it is there but not visible"
      : "nothing matches" + (target && now() >= running.until ? rare("similarTo")(target) : ""));
  }
  if (checks) found = await rare("applyChecks")(found, checks, state === "hidden", script);
  if (state === "hidden" && found.length) unmet(describe(found[0]) + " is still visible");
  return { nodes: target ? found.slice(0, 20).map((el) => nodeOf(el)) : [] };
});
