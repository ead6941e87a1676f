// The storage of the page's origin, for a saved login or a fresh start.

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

/** Clears what the page's origin has stored. Returns whether it has an origin. */
export const clearStorage = async () => {
  if (!/^https?:$/.test(location.protocol)) return false;
  if (window.origin === "null") return true; // A sandboxed page may not touch storage, but is sent cookies.
  const clear = () => [localStorage, sessionStorage].forEach((storage) => storage.clear());
  clear();
  addEventListener("pagehide", clear); // An application may save its state as it is left.
  // A database that the page holds open goes when the page does, so this does not wait.
  for (const { name } of indexedDB.databases ? await indexedDB.databases() : []) {
    if (name) indexedDB.deleteDatabase(name);
  }
  if (window.caches) await Promise.all((await caches.keys()).map((key) => caches.delete(key)));
  if (navigator.serviceWorker) await Promise.all((await navigator.serviceWorker.getRegistrations()).map((worker) => worker.unregister()));
  return true;
};
