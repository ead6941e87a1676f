// The page as lines of text.

import {
  asElement, attribute, childrenOf, clip, collapse, fail, findOne, frameIn, hasArea, is, isEditor, isElement, isField, isFrame, isInline,
  isOutOfReach, isSecret, isVisible, labelsOf, MAX_NAME, modalOf, NAMED_BY_CONTENT, nameOf, NO_TEXT, now, rare, refOf, rememberSecret,
  retrying, roleOf, statesOf, styleOf, surfaceOf, takesClicks, valueOf, watches,
} from "../../lib/index.js";

/** @typedef {[depth: number, role: string, name: string, ref: string, states?: string, value?: string]} Line */

/** Bounds the reply to an outline, in characters. */
const MAX_OUTLINE = 6e6;

/** Roles that only group, and earn a line by having a name or content. */
const GROUPING = /^(list(item)?|group|form|table|row(group)?|(grid)?cell|figure|article|banner|contentinfo|main|navigation|complementary|blockquote|term|definition|deletion|superscript|separator|img)$/;

/**
 * Returns a line a node, with tabs between its fields. Collapsed text has neither tabs nor line ends.
 * @type {(target?: Target) => {lines: string, cut: boolean}}
 */
const describePage = (target) => {
  /** @type {Line[]} */
  const lines = [];
  let size = 0;
  // Inline text gathers here until a block or a control ends it.
  let run = "";
  /** @type {El | null} */
  let runOwner = null;

  /** @type {(line: Line) => void} */
  const add = (line) => {
    size += 40 + line[2].length + (line[5] || "").length;
    lines.push(line);
  };

  /** @type {(depth: number) => void} */
  const flush = (depth) => {
    if (runOwner) add([depth, "text", clip(run, MAX_OUTLINE / 4), refOf(runOwner)]);
    run = "";
    runOwner = null;
  };

  /** @type {(el: El, depth: number, muted: boolean, style: CSSStyleDeclaration) => void} */
  const visitChildren = (el, depth, muted, style) => {
    let pointing;
    for (const node of childrenOf(el)) {
      if (isElement(node)) {
        if (pointing === undefined) pointing = style.cursor === "pointer";
        visit(asElement(node), depth, muted, pointing);
      } else if (node.nodeType === 3 && !muted && style.visibility === "visible" && (!/\S/.test(node.nodeValue || "") || !isOutOfReach(el))) {
        run += node.nodeValue;
        if (!runOwner && collapse(run)) runOwner = el;
      }
    }
  };

  /**
   * @param {El} el
   * @param {number} depth
   * @param {boolean} muted whether a name already says the text below
   * @param {boolean} pointing whether the parent shows the hand cursor
   */
  const visit = (el, depth, muted, pointing) => {
    if (size > MAX_OUTLINE) return;
    const style = styleOf(el);
    const field = isField(el);
    if (field || el.localName === "area" || (el.localName === "button" && labelsOf(el)[0]) ? !surfaceOf(el) && el.type !== "file" : style.display === "none" || style.opacity === "0" || is(el, NO_TEXT + ",[hidden=until-found],[inert],[aria-hidden=true]")) return;
    let role = field || style.visibility === "visible" ? roleOf(el) : "";
    if (role === "paragraph" || (role && !field && isOutOfReach(el))) role = "";
    const control = el.localName === "label" && el.control;
    const clickable = !control && !muted && (!role || GROUPING.test(role)) && el !== el.ownerDocument.body &&
      ((style.cursor === "pointer" && !pointing) || takesClicks(el)) && isVisible(el);
    if (!role && !clickable) {
      const block = !isInline(el, style);
      if (block) flush(depth);
      const naming = control ? !!surfaceOf(control) && !attribute(control, "aria-label") : el.localName === "legend" || el.localName === "caption";
      visitChildren(el, depth, muted || naming, style);
      if (block) flush(depth);
      return;
    }
    flush(depth);
    // A cell's name would repeat everything in it, so its content is listed instead.
    const name = nameOf(el, /cell$/.test(role) ? "" : role);
    if (muted && role === "img") return;
    const states = statesOf(el, role);
    if (clickable) states.push("clickable");
    if (isFrame(el) && !hasArea(el, 1)) return;
    if (isFrame(el) && !el.contentDocument) states.push("foreign");
    let value = valueOf(el);
    if (value && isSecret(el)) {
      rememberSecret(el);
      states.push("filled");
      value = "";
    }
    /** @type {Line} */
    const line = [depth, role || "generic", name, refOf(el)];
    if (states.length || value) line.push(states.join(" "), clip(value));
    const start = lines.length;
    add(line);
    if (el.localName === "select") {
      for (const option of el.options) {
        if (!option.hidden) add([depth + 1, "option", clip(option.label), "", is(option, ":disabled") ? "disabled" : ""]);
      }
    } else if (isFrame(el)) {
      const root = el.contentDocument && el.contentDocument.documentElement;
      if (root) visit(asElement(root), depth + 1, false, false);
    } else if (!field && !isEditor(el) && el.localName !== "svg") {
      const said = NAMED_BY_CONTENT.test(role) && !/cell$/.test(role) && name.length < MAX_NAME - 1 && !is(el, "[aria-label],[aria-labelledby]");
      visitChildren(el, depth + 1, muted || said, style);
    }
    flush(depth + 1);
    const only = lines.length === start + 2 && lines[start + 1];
    if (only && only[1] === "text" && (!name || name === only[2])) {
      line[2] = only[2];
      lines.pop();
    } else if (!name && line.length === 4 && GROUPING.test(role)) {
      // An empty group says nothing, and an item around a single line adds nothing.
      if (lines.length === start + 1 && !/cell$/.test(role)) lines.pop();
      if (only && /^(listitem|cell)$/.test(role)) {
        lines.splice(start, 1);
        only[0]--;
      }
    }
  };

  const modal = !target && modalOf(document);
  const roots = modal ? rare("withPopups")(modal)
    : [!target ? document.documentElement : Object.keys(target).join() === "frame" ? frameIn([asElement(document)], target.frame || "").firstElementChild : findOne(target)];
  for (const root of roots) if (root) visit(asElement(root), 0, false, false);
  flush(0);
  return { lines: lines.map((line) => line.join("\t")).join("\n"), cut: size > MAX_OUTLINE };
};

/**
 * With `settle`, first waits up to so many milliseconds from a link or a form that the last input set off, for its page.
 * @type {(target: Target | undefined, args: {settle?: number}) => Promise<ReturnType<typeof describePage>>}
 */
export const outline = (target, { settle }) => retrying(() => {
  const { leaving } = watches;
  if (settle && ((leaving && !leaving.event.defaultPrevented && !leaving.seen.opensTab && now() - leaving.since < settle) || (document.readyState === "loading" && now() < settle))) {
    fail("wait_timeout", "the next page is still loading", true);
  }
  return describePage(target);
});
