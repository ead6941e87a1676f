// The storage of the page's origin, for a saved login.

import { fail } from "../lib/base.js";

/** @typedef {{name: string, value: string}[]} Items */

/** @type {(storage: Storage) => Items} */
const itemsOf = (storage) => Array.from({ length: storage.length }, (_, i) => {
  const name = String(storage.key(i));
  return { name, value: String(storage.getItem(name)) };
});

export const readStorage = async () => ({
  local: itemsOf(localStorage), session: itemsOf(sessionStorage), cookies: document.cookie,
  databases: indexedDB.databases ? (await indexedDB.databases().catch(() => [])).length : 0,
});

/**
 * Returns how many items the browser did not keep.
 * @type {(storage: Storage, items: Items | null) => number}
 */
const write = (storage, items) => (items || []).filter(({ name, value }) => {
  try {
    storage.setItem(name, value);
  } catch {
    return true;
  }
  return storage.getItem(name) !== value;
}).length;

/** @type {(_: undefined, args: {origin: string, local: Items | null, session: Items | null}) => number} */
export const writeStorage = (_, { origin, local, session }) =>
  location.origin === origin ? write(localStorage, local) + write(sessionStorage, session) : fail("document_navigation_invalidated", "the page left the site");
