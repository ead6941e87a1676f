// Finding elements by role and name. Sent along with the first target that has either.

import {
  asElement, attribute, boxOf, cached, childrenOf, clip, closest, contains, elementAt, hasOwnText, is, isElement, isField, isInline,
  isToggle, MAX_NAME, modalOf, nameOf, NO_TEXT, parentOf, pointIn, renderedText, roleOf, selectAll, styleOf, surfaceOf, valueOf, walk,
} from "../lib/index.js";

/** @type {(el: El) => string[]} */
const runsOf = (el) => childrenOf(el).reduce((runs, node) => {
  const child = asElement(node);
  if (node.nodeType === 3) runs[runs.length - 1] += node.nodeValue;
  else if (isElement(node) && (roleOf(child) || !isInline(child, styleOf(child)))) runs.push("");
  else if (isElement(node)) runs[runs.length - 1] += renderedText(child, MAX_NAME);
  return runs;
}, [""]).map((run) => clip(run));

/**
 * Matches whole names only, unless asked: a part of one could pick another
 * control while the right one is still loading. Text counts as a name too, so
 * that whatever an outline prints is found.
 * @type {(roots: El[], target: Target, accepts?: (el: El) => unknown) => El[]}
 */
export const matchName = (roots, { role, name, partial }, accepts) => {
  const wanted = clip(name || "");
  /** @type {(have: string) => boolean} */
  const matches = (have) => (partial ? have.toLowerCase().includes(wanted.toLowerCase()) : have.toLowerCase() === wanted.toLowerCase());
  if (role === "generic" && wanted) role = ""; // The outline's word for no role.
  /** @type {Map<El, number>} */
  const ranks = new Map();
  for (const root of roots) {
    const doc = root.ownerDocument || /** @type {Document} */ (/** @type {unknown} */ (root));
    walk(root, (el) => {
      const own = roleOf(el);
      if ((role && role !== own && !(role === "text" && hasOwnText(el))) || is(el, NO_TEXT) || (accepts && !accepts(el))) return;
      const accessible = wanted && (own || is(el, "[aria-label],[aria-labelledby],[title]")) ? nameOf(el, own) : "";
      const named = matches(accessible);
      // A button's text does not stand in for another name that it was given: "×" is not "Close".
      const byText = !named && !(role && role !== "text" && accessible) && (role || hasOwnText(el) || (el.childElementCount > 1 && (el.textContent || "").length < 4 * MAX_NAME));
      const have = named ? accessible : byText ? [clip(renderedText(el, wanted.length + (partial ? 1e4 : 99)), 1e4), ...(el.firstElementChild && hasOwnText(el) ? runsOf(el) : [])].find((text) => matches(partial ? text : clip(text))) : undefined;
      if (have === undefined) return;
      const surface = surfaceOf(el);
      const modal = cached(asElement(doc), "modal", () => modalOf(doc));
      const offered = surface && (!modal || contains(modal, el)) && !closest(el, (up) => is(up, "[aria-hidden=true],[inert]"));
      // What can be seen beats what cannot, and then what is offered; names beat text, and exact case settles a tie.
      ranks.set(el, (surface ? 8 : 0) + (offered ? 4 : 0) + (named && own ? 2 : 0) + (have === wanted && !partial ? 1 : 0));
    });
  }
  const best = Array.from(ranks.values()).reduce((most, rank) => Math.max(most, rank), 0);
  const ranked = Array.from(ranks.keys()).filter((el) => ranks.get(el) === best);
  // A component that takes its native control's role is the one control.
  const single = ranked.filter((el) => !(isField(el) && closest(parentOf(el), (up) => ranks.get(up) === best && roleOf(up) === roleOf(el) && isToggle(el))));
  // A cell or heading takes its name from the link in it, and the link is meant.
  return role ? single : single.filter((el, i) => !contains(el, single[i + 1]));
};

// The rest is what few names need, and comes along because most pages get this part anyway.

/**
 * The text of a ::before or ::after.
 * @type {(el: El, content: string, display: string) => string}
 */
export const contentText = (el, content, display) => {
  let text = "";
  // What follows a slash is the alternative text. Icon fonts use private code points.
  content.replace(/url\(.*?\)|\/|attr\((.*?)\)|"((?:[^"\\]|\\.)*)"/g, (token, name, string = "") => (text = token === "/" ? "" : text + (name ? attribute(el, name) : string)));
  text = text.replace(/\\[\da-f]+ ?|[\ue000-\uf8ff]/g, " ").replace(/\\(.)/g, "$1");
  return display === "inline" ? text : ` ${text} `;
};

/**
 * What an ARIA widget inside a label gives to the name.
 * @type {(widget: El) => string}
 */
export const widgetValue = (widget) => selectAll(widget, "[aria-selected=true]").map((option) => renderedText(option)).join(" ") ||
  valueOf(widget) || (roleOf(widget) === "listbox" ? "" : renderedText(widget, MAX_NAME));

/**
 * Of the visible dialogs, the modal one in front.
 * @type {(dialogs: El[]) => El | undefined}
 */
export const frontModal = (dialogs) => dialogs
  .filter((el) => attribute(el, "aria-modal") === "true" || (window.CSS.supports("selector(:modal)") && is(el, ":modal")))
  .reduce((front, el) => (front && closest(elementAt(el.ownerDocument, pointIn(boxOf(front))), (up) => up === front || up === el) === front ? front : el), /** @type {El | undefined} */ (undefined));

/**
 * A dialog, and its own menus and pickers, which are often put after it at the end of the body.
 * @type {(modal: El) => El[]}
 */
export const withPopups = (modal) => {
  const block = modal.localName !== "dialog" && closest(modal, (up) => up.parentNode === document.body);
  const siblings = Array.from(document.body.children, asElement);
  return [modal, ...(block ? siblings.slice(siblings.indexOf(block) + 1) : [])
    .filter((after) => [after, asElement(after.firstElementChild || after)].some((el) => /fixed|absolute/.test(styleOf(el).position)))];
};
