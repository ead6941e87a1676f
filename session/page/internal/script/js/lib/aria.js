// Roles, accessible names and states, after HTML-AAM and AccName 1.2.

import { asElement, attribute, childrenOf, closest, is, isElement, isField, isFrame, isInline, isToggle, labelsOf, NO_TEXT, styleOf } from "./dom.js";
import { isSecret } from "./secrets.js";
import { rare } from "./targets.js";
import { clip, MAX_NAME } from "./text.js";

/** @type {(pairs: string) => Map<string, string>} */
const table = (pairs) => new Map(pairs.split(" ").map((pair) => [pair.split(":")[0], pair.split(":").pop() || ""]));

const TAG_ROLES = table(
  "article aside:complementary blockquote button dd:definition del:deletion details:group dialog dt:term fieldset:group figure form " +
  "frame:iframe h1:heading h2:heading h3:heading h4:heading h5:heading h6:heading hr:separator iframe img li:listitem main " +
  "menu:list meter nav:navigation ol:list optgroup:group option output:status p:paragraph progress:progressbar s:deletion search " +
  "summary:button sup:superscript table td:cell textarea:textbox tr:row ul:list");

const INPUT_ROLES = table(
  "button checkbox color:button file:button hidden: image:button number:spinbutton radio range:slider reset:button search:searchbox submit:button");

export const NAMED_BY_CONTENT = /^(button|cell|checkbox|(column|row)header|gridcell|heading|link|menuitem.*|option|radio|switch|tab|tooltip|treeitem)$/;

/** @type {(el: El) => boolean} */
export const isEditor = (el) => !!el.editContext || (el.isContentEditable === true && !(el.parentElement && el.parentElement.isContentEditable));

/** @type {(el: El) => string} */
export const roleOf = (el) => {
  const tag = el.localName;
  const listed = attribute(el, "role");
  const stated = listed && listed.trim().toLowerCase().split(/\s/)[0];
  if (/^(none|presentation|generic)$/.test(stated)) {
    if (el.tabIndex < 0) return ""; // What takes focus keeps its native role.
  } else if (/^[a-z-]{1,32}$/.test(stated)) {
    return stated === "image" ? "img" : stated;
  }
  switch (tag) {
    case "a":
    case "area":
      return is(el, "[href]") ? "link" : "";
    case "input":
      return el.list && el.type !== "range" ? "combobox" : INPUT_ROLES.has(el.type) ? INPUT_ROLES.get(el.type) || "" : "textbox";
    case "select":
      return el.multiple || el.size > 1 ? "listbox" : "combobox";
    case "img":
      return is(el, '[alt=""]:not([title]):not([aria-label])') ? "" : "img";
    case "svg":
      return is(el, "[aria-label]") || el.querySelector("title") ? "img" : "";
    case "section":
      return is(el, "[aria-label],[aria-labelledby]") ? "region" : "";
    case "header":
    case "footer":
      return el.closest("article,aside,main,nav,section") ? "" : tag === "header" ? "banner" : "contentinfo";
    case "th":
      return attribute(el, "scope") === "row" || (attribute(el, "scope") !== "col" && asElement(el.parentNode).querySelector("td")) ? "rowheader" : "columnheader";
  }
  return isEditor(el) ? "textbox" : TAG_ROLES.get(tag) || "";
};

/** @type {(el: El, pseudo: string) => string} */
const generatedText = (el, pseudo) => {
  const { content, display, visibility } = styleOf(el, pseudo);
  if (display === "none" || visibility !== "visible" || !/["(]/.test(content)) return "";
  return rare("contentText")(el, content, display);
};

/** @type {(el: El) => boolean} */
const isUnspoken = (el) => styleOf(el).display === "none" || attribute(el, "aria-hidden") === "true";

/**
 * The name that HTML itself gives el.
 * @type {(el: El, from: (source: El) => string) => string}
 */
const nativeName = (el, from) => {
  const tag = el.localName;
  const labelled = labelsOf(el).map(from).join(" ");
  if (labelled.trim()) return labelled;
  if (tag === "input" && /^(button|submit|reset|image)$/.test(el.type)) {
    return attribute(el, "alt") || el.value || (el.type === "button" ? "" : el.type === "reset" ? "Reset" : "Submit");
  }
  if (tag === "img" || tag === "area") return attribute(el, "alt");
  if (tag === "option" || tag === "optgroup") return el.label;
  const caption = /^(fieldset|figure|table|svg)$/.test(tag) && childrenOf(el).map(asElement).find((child) => /^(legend|(fig)?caption|title)$/.test(child.localName));
  return caption ? (tag === "svg" ? caption.textContent || "" : from(caption)) : "";
};

/** @type {(el: El, role?: string) => string} */
export const nameOf = (el, role = roleOf(el)) => {
  /** @type {Set<El>} */
  const seen = new Set();
  /** @type {(source: El, referenced: boolean) => string} */
  const fromLabel = (source, referenced) => alternative(source, referenced, !!closest(source, isUnspoken) || styleOf(source).visibility !== "visible");
  /**
   * @param {El} node
   * @param {boolean} referenced whether aria-labelledby led here
   * @param {boolean} hidden whether hidden content counts, as it does below a hidden label
   * @returns {string}
   */
  const alternative = (node, referenced, hidden) => {
    /** @type {(name: string) => El[]} */
    const related = (name) => (attribute(node, name).match(/\S+/g) || []).map((id) => asElement(/** @type {Document} */ (node.getRootNode()).getElementById(id))).filter(Boolean);
    let text = referenced ? "" : related("aria-labelledby").map((source) => fromLabel(source, true)).join(" ");
    if (text.trim() || seen.has(node)) return text;
    seen.add(node);
    // A control inside a label gives its value.
    if (node !== el && /^((text|search|combo|list)box|slider|spinbutton)$/.test(roleOf(node))) {
      return isSecret(node) ? "" : isField(node) ? valueOf(node) : rare("widgetValue")(node);
    }
    const shown = hidden || node === el || styleOf(node).visibility === "visible";
    if (shown && node.localName !== "slot") text = attribute(node, "aria-label").trim() || nativeName(node, (source) => fromLabel(source, referenced));
    if (text.trim()) return text;
    if (!isField(node) && !isFrame(node) && (node !== el || referenced || NAMED_BY_CONTENT.test(role))) {
      text = generatedText(node, "::before");
      for (const child of [...childrenOf(node), ...related("aria-owns")]) {
        if (text.length > 4 * MAX_NAME) break;
        if (child.nodeType === 3 && shown) text += (child.nodeValue || "").replace(/\s+/g, " ");
        const inner = asElement(child);
        if (!isElement(child) || is(inner, NO_TEXT) || (!hidden && isUnspoken(inner))) continue;
        const gap = isInline(inner, styleOf(inner)) && !is(inner, "img,svg") ? "" : " ";
        text += gap + alternative(inner, referenced, hidden) + gap;
      }
      text += generatedText(node, "::after");
    }
    return text.trim() || !shown ? text : attribute(node, "title") || attribute(node, "placeholder") || attribute(node, "aria-placeholder") || text;
  };
  return clip(alternative(el, false, false));
};

/** @type {(el: El) => string} */
export const valueOf = (el) => {
  if (el.localName === "select") return Array.from(el.selectedOptions, (option) => option.label).join(", ");
  if (el.type === "file") return Array.from(el.files || [], (file) => file.name).join(", ");
  if (isField(el)) return isToggle(el) || roleOf(el) === "button" && el.type !== "color" ? "" : el.value;
  if (isEditor(el)) return el.editContext ? el.editContext.text : el.querySelector("[contenteditable=false]") ? rare("editorText")(el) : el.innerText;
  return attribute(el, "aria-valuetext") || attribute(el, "aria-valuenow") || (is(el, "progress,meter") ? attribute(el, "value") : "");
};

/** @type {(el: El) => boolean} */
export const isChecked = (el) => (isToggle(el) ? el.checked : attribute(el, "aria-checked") === "true");

/** @type {(el: El, role: string) => string[]} */
export const statesOf = (el, role) => {
  const names = Element.prototype.getAttributeNames.call(el);
  // Each state is "true" as an ARIA attribute, or true as a native property. Most elements have no attribute that could give one.
  const held = names.length || isField(el) || el.localName === "option" ? Object.entries({
    checked: isToggle(el) && el.checked, disabled: is(el, ":disabled"), selected: el.selected, pressed: false,
    readonly: el.readOnly, required: el.required, invalid: false,
  }).filter(([name, native]) => native === true || (names.includes("aria-" + name) && attribute(el, "aria-" + name) === "true")).map(([name]) => name) : [];
  const expanded = el.localName === "summary" ? String(!!asElement(el.parentNode).open) : attribute(el, "aria-expanded");
  if (/true|false/.test(expanded)) held.push(expanded === "true" ? "expanded" : "collapsed");
  if (el.indeterminate === true || attribute(el, "aria-checked") === "mixed") held.push("mixed");
  if (!/^(false)?$/.test(attribute(el, "aria-current"))) held.push("current");
  if (role === "heading") held.push("level=" + (Math.min(parseInt(attribute(el, "aria-level") || el.localName[1]) || 2, 99)));
  if (el.localName === "input" && /^(date|time|month|week|file|color|password)/.test(el.type)) held.push("type=" + el.type);
  return held;
};

/** @type {(el: El) => boolean} */
export const takesClicks = (el) => !!el.onclick || (el.tabIndex >= 0 && is(el, "[tabindex]"));
