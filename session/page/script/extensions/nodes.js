// The page as a flat list of nodes.

/** @type {(request: {limit: number}) => PageNode[]} */
const snapshot = ({ limit }) => {
  /** @type {PageNode[]} */
  const nodes = [];
  /** @type {(el: El) => boolean} */
  const visit = (el) => {
    if (!(roleOf(el) || takesClicks(el) || hasOwnText(el)) || !surfaceOf(el)) return false;
    return nodes.push(nodeOf(el)) >= limit || (!!el.contentDocument && walk(asElement(el.contentDocument), visit));
  };
  walk(asElement(document), visit);
  return nodes;
};

/** @type {(request: {target: Target, limit: number}) => PageNode[]} */
const query = ({ target, limit }) => findAll(target).slice(0, limit).map(nodeOf);
