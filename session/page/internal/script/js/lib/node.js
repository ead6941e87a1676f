// One element, as snapshots, queries and waits report it.

import { isChecked, nameOf, roleOf, valueOf } from "./aria.js";
import { boxOf, frameOf, is, isDisabled, isField, isFrame, renderedText } from "./dom.js";
import { kindOf } from "./fields.js";
import { isSecret } from "./secrets.js";
import { hasOwnText, rare, refOf } from "./targets.js";
import { clip, collapse, MAX_NAME } from "./text.js";
import { surfaceOf } from "./visible.js";

/** @type {(el: El, brief?: boolean) => PageNode} */
export const nodeOf = (el, brief) => {
  const role = roleOf(el);
  const visible = !!surfaceOf(el);
  const text = isField(el) || el.isContentEditable ? "" : clip(renderedText(el, 2 * MAX_NAME));
  const { x, y, width, height } = boxOf(el);
  return {
    ref: refOf(el), role, visible,
    name: nameOf(el, role) || (!role || role === "listitem" || role === "paragraph" ? text : ""),
    text: !brief || hasOwnText(el) || /^(heading|paragraph|listitem)$/.test(role) || !el.firstElementChild ? text : "",
    enabled: !isDisabled(el),
    value: isSecret(el) ? "" : clip(valueOf(el)),
    checked: kindOf(el) === "toggle" ? isChecked(el) : undefined,
    href: typeof el.href === "string" ? el.href : "",
    bounds: visible && !frameOf(el) ? { x, y, width, height } : undefined,
    file_input: el.type === "file" ? rare("fileInputOf")(el) : undefined,
    foreign: isFrame(el) && !el.contentDocument || undefined,
  };
};

/**
 * What a person reads in el: its text, or a field's value unless that is secret.
 * @type {(el: El) => string}
 */
export const textOf = (el) => (is(el, "input[type=button],input[type=submit],input[type=reset]") ? nameOf(el) : !isField(el) ? renderedText(el) : isSecret(el) ? "" : collapse(valueOf(el)));
