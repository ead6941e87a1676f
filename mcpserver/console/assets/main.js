import { watchAllocations } from "./allocations.js";
import { byId } from "./dom.js";
import { awaitEnding, hostRuns } from "./ending.js";
import { selectPanel, showEnding, watchPanels } from "./panels.js";
import { offerProfiles } from "./profile.js";
import { refreshProviders, watchProviders } from "./providers.js";

let watch = new AbortController();

// A view that nobody can see asks for nothing, so a hidden tab costs a device no screenshots.
function show() {
  const [view, panelId = ""] = location.hash.slice(1).split("/");
  const settings = view === "settings" && !hostRuns.aborted;
  byId("settings").hidden = !settings;
  byId("panels").hidden = settings;
  byId("to-settings").hidden = hostRuns.aborted;
  byId("to-settings").ariaCurrent = settings ? "page" : null;
  byId("to-panels").ariaCurrent = settings ? null : "page";

  selectPanel(panelId, !settings && !document.hidden);
  watch.abort();
  if (document.hidden || hostRuns.aborted) return;
  watch = new AbortController();
  watchProviders(watch.signal, settings);
  if (settings) watchAllocations(watch.signal);
}

addEventListener("hashchange", show);
document.addEventListener("visibilitychange", show);
offerProfiles(refreshProviders);
show();
watchPanels();
awaitEnding().then((ending) => {
  showEnding(ending);
  show();
});
