/* exported click, reveal, type, announce */

// Input as Appium makes it on iOS: untrusted events whose effects are imitated.

/** @param {HTMLElement} element */
function reveal(element) {
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
}

/**
 * Fires mouse events only, which do not leave a shadow root.
 * @param {HTMLElement} element
 */
function click(element) {
  if (element instanceof HTMLOptionElement) {
    element.selected = true;
    element.closest("select")?.dispatchEvent(new Event("change", { bubbles: true }));
    return;
  }
  if (!element.checkVisibility({ visibilityProperty: true })) return "element not interactable";
  reveal(element);
  const { x, y, width, height } = element.getBoundingClientRect();
  /** @param {string} name */
  const fire = (name) =>
    element.dispatchEvent(new MouseEvent(name, { bubbles: true, cancelable: true, view: window, clientX: x + width / 2, clientY: y + height / 2 }));
  fire("mouseover");
  fire("mousemove");
  if (fire("mousedown")) element.focus();
  fire("mouseup");
  fire("click");
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
function type(element, text) {
  /** @type {Record<string, [key: string, keyCode: number]>} */
  const named = {
    "\uE003": ["Backspace", 8], "\uE004": ["Tab", 9], "\uE006": ["Enter", 13], "\uE007": ["Enter", 13], "\n": ["Enter", 13],
    "\uE008": ["Shift", 16], "\uE009": ["Control", 17], "\uE00A": ["Alt", 18], "\uE00C": ["Escape", 27], "\uE00D": [" ", 32],
    "\uE012": ["ArrowLeft", 37], "\uE013": ["ArrowUp", 38], "\uE014": ["ArrowRight", 39], "\uE015": ["ArrowDown", 40], "\uE03D": ["Meta", 91],
  };
  element.focus();
  for (const character of text) {
    const special = character >= "\uE000" && character <= "\uE05D";
    const [key, keyCode] = named[character] ?? (special ? ["Unidentified", 0] : [character, character.toUpperCase().charCodeAt(0)]);
    /** @param {string} name */
    const fire = (name) => element.dispatchEvent(new KeyboardEvent(name, { bubbles: true, cancelable: true, key, keyCode }));
    const printable = [...key].length === 1;
    if (fire("keydown") && (!(printable || key === "Enter") || fire("keypress"))) {
      if (key === "Enter" && element instanceof HTMLInputElement) submit(element.form);
      else if (key === "Enter") edit(element, "\n");
      else if (printable || key === "Backspace") edit(element, printable ? key : "");
    }
    fire("keyup");
  }
}

/**
 * Replaces the selection. An email or number field has none, and is added to.
 * @param {HTMLElement} element
 * @param {string} text empty to delete
 */
function edit(element, text) {
  if (element.isContentEditable) {
    document.execCommand(text ? "insertText" : "delete", false, text);
  } else if ((element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) && element.matches(":read-write")) {
    const { value, selectionStart, selectionEnd } = element;
    const end = selectionEnd ?? value.length;
    let start = selectionStart ?? end;
    if (!text && start === end) start = Math.max(start - 1, 0);
    element.value = value.slice(0, start) + text + value.slice(end);
    if (selectionStart !== null) element.setSelectionRange(start + text.length, start + text.length);
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

/**
 * A <button> does not count, as it would for a person.
 * @param {HTMLFormElement | null} form
 */
function submit(form) {
  const inputs = [...(form?.querySelectorAll("input") ?? [])];
  if (inputs.length !== 1 && !inputs.some(({ type }) => type === "submit" || type === "image")) return;
  if (form?.dispatchEvent(new Event("submit", { bubbles: true, cancelable: true }))) HTMLFormElement.prototype.submit.call(form);
}

/**
 * Fires the one more event by which Appium makes React notice.
 * @param {HTMLElement & {_valueTracker?: {setValue: (value: string) => void}}} element
 */
function announce(element) {
  element._valueTracker?.setValue("");
  element.dispatchEvent(new Event("input", { bubbles: true }));
}
