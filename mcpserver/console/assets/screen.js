import { failureOf, pause, request, route } from "./api.js";
import { byId, control, element, failureNotice, fill, spinner } from "./dom.js";

export const picture = control("screen", HTMLImageElement);

/** @type {string | undefined} */
let shownId;
/** @type {AbortController | undefined} */
let watch;
let number = 0;
/** The picture is dimmed, and the next is wanted even if it is the same. */
let stale = true;

/** The number of the picture on show, or 0 if there is none to act on. */
export const pictureNumber = () => number;

/** Shows a panel, or none, and keeps its picture up to date while it is in view. @param {string | undefined} id @param {boolean} inView */
export function watchScreen(id, inView) {
  if (id !== shownId || !inView) {
    // Only dimmed, so that it keeps the focus while the person fetches a password from another tab.
    watch?.abort();
    watch = undefined;
    markStale();
  }
  if (id !== shownId) {
    shownId = id;
    picture.hidden = true;
    byId("stage-message").hidden = false;
    fill(byId("stage-message"), spinner(), element("p", {}, "Waiting for a picture…"));
    fill(byId("view-problem"));
  }
  if (id && inView && !watch) {
    watch = new AbortController();
    follow(id, watch.signal);
  }
}

/** @param {boolean} stillUsable leaves it to the host to judge a tap on it */
function markStale(stillUsable = false) {
  stale = true;
  if (!stillUsable) number = 0;
  picture.classList.add("stale");
}

/** @param {string} id @param {AbortSignal} signal */
async function follow(id, signal) {
  while (!signal.aborted) {
    try {
      await showNext(id, signal);
    } catch (error) {
      if (signal.aborted) return;
      const failure = failureOf(error);
      markStale(failure.code === "page_busy"); // The person's own typing can keep the page busy.
      byId("stage-message").hidden = true;
      fill(byId("view-problem"), failure.code !== "dialog_open" && failureNotice(failure, failure.code === "page_busy" ? "plain" : "bad"));
      // The host has waited already for a busy page, and a pause would miss the gap between two commands.
      await pause(failure.code === "page_busy" ? 0 : 500, signal);
    }
  }
}

/** The host answers when the picture changes, or after a while with nothing. @param {string} id @param {AbortSignal} signal */
async function showNext(id, signal) {
  const response = await request(route`panels/${id}/picture?after=${stale ? 0 : number}`, { signal });
  if (response.status === 204) return;
  // Decoded aside, so that the picture and its number change at the same moment.
  const next = element("img", { src: URL.createObjectURL(await response.blob()) });
  await next.decode();
  if (signal.aborted) return URL.revokeObjectURL(next.src);
  URL.revokeObjectURL(picture.src);
  picture.src = next.src;
  picture.style.setProperty("--aspect", String(next.naturalWidth / next.naturalHeight));
  stale = false;
  picture.classList.remove("stale");
  picture.hidden = false;
  number = Number(response.headers.get("Picture-Number"));
  byId("stage-message").hidden = true;
  fill(byId("view-problem"), response.headers.has("Picture-Whole-Screen") &&
    element("p", { className: "notice warn" }, "The page could not be located in this picture, so taps and scrolling are off. Typing and navigation still work."));
}
