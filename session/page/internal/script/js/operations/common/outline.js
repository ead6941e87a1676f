// The page as lines of text.

import {
  asElement, attribute, childrenOf, clip, collapse, hasArea, is, isEditor, isElement, isField, isFrame, isInline, isOutOfReach, isSecret,
  isVisible, labelsOf, MAX_NAME, modalOf, NAMED_BY_CONTENT, nameOf, NO_TEXT, rare, refOf, rememberSecret, roleOf, statesOf, styleOf,
  surfaceOf, takesClicks, valueOf,
} from "../../lib/index.js";

/** Bounds the reply to an outline, in characters. */
const MAX_OUTLINE = 6e6;

/** Roles that only group. Go drops the lines of those that turn out to say nothing. */
const GROUPING = /^(list(item)?|group|form|table|row(group)?|(grid)?cell|figure|article|banner|contentinfo|main|navigation|complementary|blockquote|term|definition|deletion|superscript|separator|img)$/;

/**
 * Returns a line a node, with tabs between its fields. Collapsed text has neither tabs nor line ends.
 * `passes` add to the lines. With `near`, it leaves out what is far from the screen. If the text has more
 * than about `long` characters, the lines on the screen are marked.
 * @type {(target: Target | undefined, args: {passes?: ("addLinks" | "numberParagraphs")[], near?: boolean, long?: number}) => {lines: string, cut: boolean}}
 */
export const outline = (target, { passes = [], near, long = NaN }) => {
  /** @type {Line[]} */
  const lines = [];
  let size = 0;
  // Inline text gathers here until a block or a control ends it.
  /** @type {Node[]} */
  let run = [];
  /** @type {Map<Line, Node[]>} */
  const texts = new Map();
  /** @type {unknown} whether the run's white space collapses */
  let flows;
  /** @type {OutlinePass | undefined} */
  let mark;
  /** @type {El | null} */
  let runOwner = null;

  /** @type {(line: Line) => void} */
  const add = (line) => {
    size += 40 + line[2].length + (line[5] || "").length;
    // Asked for early, it is not a large page that is read twice.
    if (size > long) mark = rare("markScreen");
    lines.push(line);
  };

  /** @type {(depth: number) => void} */
  const flush = (depth) => {
    if (runOwner) {
      const text = run.map((node) => node.nodeValue).join("");
      const pre = !flows && /\n\s*\S|^\s\s/.test(text);
      /** @type {Line} */
      const line = [depth, "text", pre ? JSON.stringify(text.slice(0, MAX_OUTLINE / 4)) : clip(text, MAX_OUTLINE / 4), refOf(runOwner), pre ? "pre" : ""];
      texts.set(line, run);
      add(line);
    }
    run = [];
    flows = runOwner = null;
  };

  /** @type {(el: El, depth: number, muted: boolean, style: CSSStyleDeclaration) => void} */
  const visitChildren = (el, depth, muted, style) => {
    let pointing;
    for (const node of childrenOf(el)) {
      if (isElement(node)) {
        if (pointing === undefined) pointing = style.cursor === "pointer";
        visit(asElement(node), depth, muted, pointing);
      } else if (node.nodeType === 3 && !muted && style.visibility === "visible" && (!/\S/.test(node.nodeValue || "") || !isOutOfReach(el))) {
        run.push(node);
        if (!runOwner && collapse(node.nodeValue || "")) runOwner = el;
        flows = flows || (runOwner && !/^(pre|break)/.test(style.whiteSpace));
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
    if (size > MAX_OUTLINE || (near && rare("isFarFromScreen")(el))) return flush(depth);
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
    add([depth, role || "generic", name, refOf(el), states.join(" "), clip(value)]);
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
  };

  const modal = !target && modalOf(document);
  const roots = modal ? rare("withPopups")(modal) : [target ? rare("scopeOf")(target) : document.documentElement];
  for (const root of roots) if (root) visit(asElement(root), 0, false, false);
  flush(0);
  for (const pass of [mark, ...passes.map(rare)]) if (pass) pass(lines, texts);
  return { lines: lines.map((line) => line.join("\t")).join("\n"), cut: size > MAX_OUTLINE };
};
