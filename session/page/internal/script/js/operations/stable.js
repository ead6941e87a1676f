// A target that outlives the document, for recordings.

import {
  asElement, attribute, childrenOf, collapse, contains, fail, findAll, findOne, frameOf, hasOwnText, is, isField, nameOf, NO_TEXT, parentOf,
  matchIn, renderedText, roleOf, walk,
} from "../lib/index.js";

/** How far up a row or section is looked for. */
const MAX_LEVELS = 10;

/** A text that tells the time, and will be another at the replay. */
const FLEETING = /\b(ago|now|today|yesterday|\d\d?:\d\d)\b/i;

/** @type {(el: El) => string} */
const tagOf = (el) => CSS.escape(el.localName);

/** @type {(el: El, name: string) => Target[]} */
const byAttribute = (el, name) => (attribute(el, name) ? [{ selector: `${tagOf(el)}[${name}="${CSS.escape(attribute(el, name))}"]` }] : []);

/** @type {(el: El) => Target[]} */
const byTestId = (el) => (attribute(el, "data-testid") ? [{ testId: attribute(el, "data-testid") }] : []);

/** @type {(el: El) => Target[]} */
const byName = (el) => {
  const role = roleOf(el);
  const name = role ? nameOf(el) : hasOwnText(el) && !isField(el) && collapse(renderedText(el, 80));
  return name ? [role ? { role, name } : { name }] : [];
};

/**
 * A digit in an attribute may be the number of its row.
 * @type {(target: Target) => boolean}
 */
const isNumbered = ({ testId, selector }) => /\d/.test(testId || (selector || "").replace(/^[^[]*/, ""));

/**
 * What names el by itself, best first. A field's label says more than its test id: it tells a recording what is sensitive.
 * @type {(el: El) => Target[]}
 */
const ownNames = (el) => [...(isField(el) ? [...byName(el), ...byTestId(el)] : [...byTestId(el), ...byName(el)]), ...byAttribute(el, "id"), ...byAttribute(el, "name")];

/** @type {(el: El) => El[]} */
const lineOf = (el) => (el.parentElement ? [el, ...lineOf(asElement(el.parentElement))] : [el]);

/**
 * What el shares with its like in other rows.
 * @type {(el: El) => Target[]}
 */
const kindsOf = (el) => [
  ...(roleOf(el) ? [{ role: roleOf(el) }] : []),
  ...attribute(el, "class").split(/\s+/).filter((name) => /^\D+$/.test(name)).slice(0, 1).map((name) => ({ selector: `${tagOf(el)}.${CSS.escape(name)}` })),
  { selector: tagOf(el) },
];

/**
 * Texts that may tell a row from the others. A number alone is left out, as it may be the row's position.
 * @type {(row: El, el: El) => string[]}
 */
const textsOf = (row, el) => {
  /** @type {string[]} */
  const texts = [];
  /** @type {(part: El) => boolean} */
  const add = (part) => {
    if ((row === el || !contains(el, part)) && !is(part, "textarea,option,button," + NO_TEXT)) {
      texts.push(...childrenOf(part).filter((node) => node.nodeType === 3 && /\p{L}/u.test(node.nodeValue || "")).map((node) => node.nodeValue || ""));
    }
    return texts.length >= 3;
  };
  if (!add(row)) walk(row, add);
  return [...texts.slice(0, 3), renderedText(row, 80)].map((text) => Array.from(collapse(text)).slice(0, 60).join("").trim()).filter(Boolean);
};

/**
 * What names a row or section, by its own label or else by its text.
 * @type {(row: El, el: El) => Target[]}
 */
const scopesOf = (row, el) => [
  ...(row === el ? [] : [...byTestId(row).filter((target) => !isNumbered(target)), ...(is(row, "fieldset,[aria-label],[aria-labelledby]") ? byName(row) : [])]),
  ...[...kindsOf(row), { selector: lineOf(row).map(tagOf).reverse().join(">") }].flatMap((kind) => textsOf(row, el).map((text) => ({ ...kind, text }))),
];

/**
 * Names el within each row or section around it: those with a role first, and last those whose text will not last.
 * @param {El} el
 * @returns {Generator<Target>}
 */
function* withinRows(el) {
  const names = [...ownNames(el).filter((target) => !isNumbered(target)), ...kindsOf(el)];
  /** @type {Target[]} */
  const found = [];
  for (let row = parentOf(el), level = 0; row && !is(row, "body,html") && level < MAX_LEVELS; row = parentOf(row), level++) {
    const roots = [row];
    const own = names.find((name) => isOnly(el, matchIn(roots, name.testId ? byAttribute(el, "data-testid")[0] : name)));
    if (!own) break;
    if (!is(row, "td,th")) found.push(...scopesOf(row, el).map((within) => ({ ...own, within })));
  }
  if (!isField(el)) found.push(...scopesOf(el, el)); // It may be a row itself.
  /** @type {(scope: Target) => number} */
  const rankOf = ({ selector, text }) => (selector ? 1 : 0) + (FLEETING.test(text || "") ? 2 : 0);
  yield* found.sort((a, b) => rankOf(a.within || a) - rankOf(b.within || b));
}

/** @type {(el: El) => Target[]} */
const byPosition = (el) => lineOf(el)
  .map((step) => `${tagOf(step)}:nth-child(${Array.from(asElement(step.parentNode).children).indexOf(step) + 1})`)
  .map((_, i, steps) => ({ selector: steps.slice(0, i + 1).reverse().join(">") }));

/** @type {(el: El, found: El[]) => boolean} */
const isOnly = (el, found) => found.length === 1 && found[0] === el;

/**
 * All that may name el, best first.
 * @param {El} el
 * @returns {Generator<Target>}
 */
function* namesOf(el) {
  yield* ownNames(el).filter((target) => !isNumbered(target));
  yield* withinRows(el);
  yield* ownNames(el).filter(isNumbered);
  yield* byPosition(el);
}

/** @type {(el: El) => Target[]} */
const selectorsOf = (el) => [...["data-testid", "id", "name", "title"].flatMap((name) => byAttribute(el, name)), ...byPosition(el)];

/** @type {(target: Target, frame?: string) => Target} */
const inFrame = (target, frame) => (target.within ? { ...target, within: inFrame(target.within, frame) } : { ...target, frame });

/** @type {() => never} */
const failNameless = () => fail("ambiguous_target", "no role, name or selector singles it out");

/** @type {(el: El, candidates: Iterable<Target>, frame?: string) => Target} */
const firstUnique = (el, candidates, frame) => {
  for (const target of candidates) if (isOnly(el, findAll(inFrame(target, frame)))) return inFrame(target, frame);
  return failNameless();
};

/**
 * Spells a target as the tools do.
 * @type {(target: Target) => object}
 */
const forTools = ({ testId, text, within, ...rest }) => ({ ...rest, test_id: testId, has_text: text, within: within && forTools(within) });

/** @type {(target: Target, args: {selectorOnly?: boolean}) => object} */
export const stableTarget = (target, { selectorOnly }) => {
  const el = findOne(target);
  const frame = frameOf(el);
  if (frame && frameOf(frame)) failNameless();
  return forTools(firstUnique(el, selectorOnly ? selectorsOf(el) : namesOf(el), frame ? firstUnique(frame, selectorsOf(frame)).selector : undefined));
};
