/* exported imitate */

/** Makes execCommand send beforeinput, as WebKit's does and Chromium's does not. */
function announceEdits() {
  /** @type {Record<string, string>} */
  const inputTypes = {
    insertText: "insertText", insertParagraph: "insertParagraph", insertLineBreak: "insertLineBreak",
    delete: "deleteContentBackward", forwardDelete: "deleteContentForward",
  };
  const { execCommand } = Document.prototype;
  /** @type {(this: Document, command: string, showUI?: boolean, data?: string) => boolean} */
  Document.prototype.execCommand = function (command, showUI, data) {
    const editor = focusedIn(this);
    const inputType = inputTypes[command];
    const event = new InputEvent("beforeinput", { inputType, data, bubbles: true, cancelable: true, composed: true });
    if (inputType && editor?.isContentEditable && !editor.dispatchEvent(event)) return true;
    return execCommand.call(this, command, showUI, data);
  };
}

/** @param {Document} doc */
function focusedIn(doc) {
  let element = doc.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element instanceof HTMLElement ? element : null;
}

/**
 * Gives a page the on-screen keyboard and the false innerWidth of a phone.
 * @param {"ios" | "android"} kind
 */
function imitate(kind) {
  if (kind === "ios") announceEdits();
  const viewport = window.visualViewport;
  if (window !== top || !viewport) return;

  const keyboardShare = 0.45;
  const typedInto = "textarea, input:not([type=button], [type=checkbox], [type=file], [type=radio], [type=range], [type=reset], [type=submit])";
  let open = false;
  let openings = 0;

  const focused = () => focusedIn(document);
  // Read on demand, since removing a focused field fires no event.
  const follow = () => {
    const element = focused();
    const typing = !!element && (element.isContentEditable || element.matches(typedInto));
    if (typing === open) return;
    open = typing;
    if (open) openings++;
    setTimeout(() => viewport.dispatchEvent(new Event("resize")));
  };
  addEventListener("focusin", follow, true);
  addEventListener("focusout", () => setTimeout(follow), true);

  Object.defineProperty(viewport, "height", {
    get() {
      follow();
      const height = Reflect.get(VisualViewport.prototype, "height", viewport);
      const shrinks = open && (kind === "android" || openings % 2 === 1);
      return shrinks ? Math.round(height * (1 - keyboardShare)) : height;
    },
  });
  Object.defineProperty(window, Symbol.for("webdrivertest.closeKeyboard"), {
    value() {
      follow();
      const wasOpen = open;
      if (wasOpen) focused()?.blur();
      return wasOpen;
    },
  });
  if (kind === "android") {
    Object.defineProperty(window, "innerWidth", { configurable: true, get: () => Math.round(viewport.width * 2.9) });
  }
}
