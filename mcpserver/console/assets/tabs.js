import { route, send } from "./api.js";
import { badge, byId, element, fill, hint } from "./dom.js";
import { enqueue, reportProblem } from "./input.js";

const toggle = byId("tabs-toggle");
const list = byId("tabs");
/** @type {string | undefined} */
let panelId;

/** Listing tabs disturbs the browser, so it happens only when the person asks. @param {import("./panels.js").Panel | undefined} panel */
export function offerTabs(panel) {
  if (panel?.id !== panelId) expand(false);
  panelId = panel?.id;
  fill(toggle, "Tabs", panel?.opened_tab && badge("New", "busy"));
}

/** @param {boolean} expanded */
function expand(expanded) {
  list.hidden = !expanded;
  toggle.ariaExpanded = String(expanded);
}

toggle.onclick = async () => {
  const id = panelId;
  expand(Boolean(list.hidden));
  if (list.hidden || !id) return;
  list.replaceChildren(hint("Looking…"));
  try {
    /** @type {{id: string, url: string, title: string, current: boolean}[]} */
    const tabs = await (await send("POST", route`panels/${id}/tabs`)).json();
    if (id !== panelId) return;
    list.replaceChildren(...tabs.map((tab) =>
      element("button", { type: "button", title: tab.url, ariaPressed: String(tab.current), onclick: () => choose(tab.id) }, tab.title || tab.url)));
  } catch (error) {
    expand(false);
    reportProblem(error);
  }
};

/** @param {string} tabId */
function choose(tabId) {
  expand(false);
  toggle.focus();
  enqueue({ kind: "select_tab", text: tabId });
}
