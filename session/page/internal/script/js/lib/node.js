// One element, as snapshots, queries and waits report it.

import { nameOf, roleOf } from "./aria.js";
import { attribute, boxOf, frameOf, isDisabled, isField, isFrame, renderedText, surfaceOf } from "./dom.js";
import { hasOwnText, refOf } from "./targets.js";
import { clip, MAX_NAME } from "./text.js";

/** @type {(el: El) => PageNode} */
export const nodeOf = (el) => {
  const role = roleOf(el);
  const visible = !!surfaceOf(el);
  const text = isField(el) || el.isContentEditable ? "" : clip(renderedText(el, 2 * MAX_NAME));
  const { x, y, width, height } = boxOf(el);
  const accept = attribute(el, "accept");
  return {
    ref: refOf(el), role, visible,
    name: nameOf(el, role) || (!role || role === "listitem" || role === "paragraph" ? text : ""),
    text: hasOwnText(el) || /^(heading|paragraph|listitem)$/.test(role) || !el.firstElementChild ? text : "",
    enabled: !isDisabled(el),
    bounds: visible && !frameOf(el) ? { x, y, width, height } : undefined,
    file_input: el.type === "file"
      ? { accept: clip(accept), accept_truncated: accept.length > MAX_NAME, multiple: el.multiple, files: (el.files || []).length }
      : undefined,
    foreign: isFrame(el) && !el.contentDocument || undefined,
  };
};
