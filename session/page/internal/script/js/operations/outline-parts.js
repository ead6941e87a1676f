// What only some outlines need.

import { asElement, byRef, cached, closest, fail, findOne, frameIn, now, parentOf, retrying, styleOf, watches } from "../lib/index.js";

/**
 * Waits up to `settle` milliseconds from a link or a form that the last input set off, for its page.
 * @type {(_: undefined, args: {settle: number}) => Promise<void>}
 */
export const awaitNextPage = async (_, { settle }) => {
  const isLeaving = () => {
    const { leaving } = watches;
    return leaving && !leaving.event.defaultPrevented && !leaving.seen.opensTab && now() - leaving.since < settle;
  };
  const wasLeaving = isLeaving();
  await retrying(() => {
    if (isLeaving() || (document.readyState === "loading" && now() < settle)) fail("wait_timeout", "the next page is still loading", true);
  });
  // The page may still come. A driver that holds scripts back for a load can only do so with a new one.
  if (wasLeaving && watches.leaving && !watches.leaving.event.defaultPrevented) fail("wait_timeout", "the next page has not come");
};

/**
 * The element that a scope means. A frame alone means its document.
 * @type {(target: Target) => Element | null}
 */
export const scopeOf = (target) => (Object.keys(target).join() === "frame" ? frameIn([asElement(document)], target.frame || "").firstElementChild : findOne(target));

/** @type {OutlinePass} */
export const addLinks = (lines) => {
  for (const line of lines) {
    const el = line[1] === "link" && byRef(line[3]);
    // That of an SVG link is an object.
    const address = el && (typeof el.href === "string" ? el.href : el.getAttribute("href"));
    if (address) line[8] = address.replace(/\s/g, encodeURIComponent).slice(0, 8192);
  }
};

/**
 * Returns the outermost small box around el that is repeated, as the rows of a list made of plain elements are.
 * @type {(el: El | null) => El | null}
 */
const plainRowOf = (el) => el && cached(el, "plainRow", () => {
  const repeated = [el.previousElementSibling, el.nextElementSibling].some((other) => other && other.localName === el.localName && other.classList[0] === el.classList[0]);
  const isRow = repeated && el.classList[0] && !/inline|contents/.test(styleOf(el).display) && el.getElementsByTagName("*").length <= 100;
  return plainRowOf(parentOf(el)) || (isRow ? el : null);
});

/**
 * Gives the lines of one such row, or else those that flow together in one block, the same number.
 * @type {OutlinePass}
 */
export const numberParagraphs = (lines) => {
  let count = 0;
  for (const line of lines) {
    const el = byRef(line[3]) || null;
    const block = plainRowOf(el) || closest(el, (up) => !/inline|contents/.test(styleOf(up).display));
    if (block) line[7] = cached(block, "paragraph", () => ++count);
  }
};
