// One expression, which clears what the page's origin has stored.
(async () => {
  localStorage.clear();
  sessionStorage.clear();
  // A database that the page holds open goes when the page does, so this does not wait.
  for (const { name } of indexedDB.databases ? await indexedDB.databases() : []) {
    if (name) indexedDB.deleteDatabase(name);
  }
  if (window.caches) await Promise.all((await caches.keys()).map((key) => caches.delete(key)));
  if (navigator.serviceWorker) {
    await Promise.all((await navigator.serviceWorker.getRegistrations()).map((worker) => worker.unregister()));
  }
})();
