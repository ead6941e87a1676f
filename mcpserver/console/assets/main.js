import { watchAllocations } from "./allocations.js";
import { byId } from "./dom.js";
import { selectPanel, watchPanels } from "./panels.js";
import { offerProfiles } from "./profile.js";
import { refreshProviders, watchProviders } from "./providers.js";

let settingsWatch = new AbortController();

// A view that nobody can see asks for nothing, so a hidden tab costs a device no screenshots.
function show() {
  const [view, panelId = ""] = location.hash.slice(1).split("/");
  const settings = view === "settings";
  byId("settings").hidden = !settings;
  byId("panels").hidden = settings;
  byId("to-settings").ariaCurrent = settings ? "page" : null;
  byId("to-panels").ariaCurrent = settings ? null : "page";

  selectPanel(panelId, !settings && !document.hidden);
  settingsWatch.abort();
  if (settings && !document.hidden) {
    settingsWatch = new AbortController();
    watchProviders(settingsWatch.signal);
    watchAllocations(settingsWatch.signal);
  }
}

addEventListener("hashchange", show);
document.addEventListener("visibilitychange", show);
offerProfiles(refreshProviders);
show();
watchPanels();
