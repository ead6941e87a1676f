// The page as a flat list of nodes.

import { asElement, findAll, hasOwnText, nodeOf, roleOf, surfaceOf, takesClicks, walk } from "../lib/index.js";

/** @type {(_: undefined, args: {limit: number}) => PageNode[]} */
export const snapshot = (_, { limit }) => {
  /** @type {PageNode[]} */
  const nodes = [];
  /** @type {(el: El) => boolean} */
  const visit = (el) => {
    if (!(roleOf(el) || takesClicks(el) || hasOwnText(el)) || !surfaceOf(el)) return false;
    return nodes.push(nodeOf(el, true)) >= limit || (!!el.contentDocument && walk(asElement(el.contentDocument), visit));
  };
  walk(asElement(document), visit);
  return nodes;
};

/** @type {(target: Target, args: {limit: number}) => PageNode[]} */
export const query = (target, { limit }) => findAll(target).slice(0, limit).map((el) => nodeOf(el));
