// Text fields, selects, checkboxes and file inputs.

/**
 * @typedef {{target: Target, value: string, kind?: string, secret?: boolean, insert?: boolean, patience: number}} FieldRequest
 * `kind` is what the caller insists on. A secret's value is never sent to the page.
 * @typedef {{ref: string, kind: string, input?: string, expect?: string, aim?: Aim, type?: string}} FieldPlan
 * `input` is what the driver must still do: "keys", "click", "script" or nothing.
 */

/** Input types whose keyboard entry depends on the locale, or that have none. */
const PICKED = /^(date|time|datetime-local|month|week|color|range)$/;

/**
 * What each field held after its last input event, for one that then removes itself.
 * @type {Map<string, string>}
 */
const lastValues = new Map();

/** @type {(el: El) => string} */
const kindOf = (el) => {
  if (el.localName === "select") return "select";
  if (isToggle(el) || /^(checkbox|radio|switch|menuitem(checkbox|radio))$/.test(roleOf(el))) return "toggle";
  return el.isContentEditable || (isField(el) && (roleOf(el) !== "button" || el.type === "color")) ? "text" : "";
};

/**
 * The control that el stands for: itself, a label's control, or a component's only field.
 * @type {(el: El) => El}
 */
const controlOf = (el) => {
  const inner = el.shadowRoot && !kindOf(el) ? bySelector(el.shadowRoot, "input,select,textarea") : [];
  return (el.localName === "label" && el.control) || (inner.length === 1 ? inner[0] : el);
};

/** @type {(el: El) => string} */
const stateOf = (el) => {
  const kind = kindOf(el);
  if (kind === "select") return Array.from(el.options).map((option, i) => (option.selected ? i : -1)).filter((i) => i >= 0).join();
  return kind === "toggle" ? String(isChecked(el)) : isField(el) ? el.value : el.innerText;
};

/**
 * The index of the option that value means.
 * @type {(el: El, value: string) => string}
 */
const findOption = (el, value) => {
  const options = Array.from(el.options);
  const wanted = collapse(value);
  const option = options.find((each) => collapse(each.label) === wanted) || options.find((each) => each.value === value) ||
    options.find((each) => collapse(each.label).toLowerCase() === wanted.toLowerCase()) ||
    fail("no_such_element", "it has no such option; it has " + clip(options.map((each) => `"${each.label}"`).join(", ")), true);
  if (is(option, ":disabled")) fail("element_disabled", "that option is disabled", true);
  return String(options.indexOf(option));
};

/**
 * Refuses text that the field would mangle, before the old value is touched.
 * @type {(el: El, value: string) => void}
 */
const checkText = (el, value) => {
  if (!isField(el)) return;
  if (el.maxLength >= 0 && value.length > el.maxLength && el.type !== "number") fail("invalid_input", `it takes at most ${el.maxLength} characters`);
  if (el.localName !== "input") return;
  if (/[\r\n]/.test(value)) fail("invalid_input", "it takes a single line");
  if (el.type !== "number" && !PICKED.test(el.type)) return;
  const trial = document.createElement("input");
  for (const name of ["type", "min", "max", "step"]) trial.setAttribute(name, attribute(el, name));
  trial.value = value;
  if (el.type === "datetime-local" ? value && !trial.value : trial.value.toLowerCase() !== value.toLowerCase()) {
    fail("invalid_input", `that is no value for an input of type ${el.type}; write numbers as 1.5, dates as 2024-03-04, times as 13:30`);
  }
};

/** @type {(el: El, request: FieldRequest) => Partial<FieldPlan>} */
const prepareText = (el, { value, secret, insert }) => {
  if (!secret) checkText(el, value);
  // To keep autofill out, some fields are read-only until they have the focus.
  takeFocus(el);
  if (el.readOnly || attribute(el, "aria-readonly") === "true") fail("element_not_editable", describe(el) + " is read-only", true);
  if (secret) secretFields.add(el);
  const ref = refOf(el);
  lastValues.delete(ref);
  el.addEventListener("input", noteValue);
  if (PICKED.test(el.type)) return secret ? fail("element_not_editable", "a secret can only be typed into a text field") : { input: "script" };
  // Typing over a selection never leaves the field empty and blurred, as WebDriver's Clear does.
  if (isField(el)) el.select();
  else /** @type {Selection} */ (windowOf(el).getSelection()).selectAllChildren(el);
  if (!secret && (insert || !value)) return value || stateOf(el) ? { input: "script" } : {};
  handOver(el);
  return { input: "keys" };
};

/** @type {(event: Event) => void} */
const noteValue = (event) => {
  const el = asElement(event.currentTarget);
  lastValues.set(refOf(el), stateOf(el));
};

/**
 * Gives no input itself, so it may be repeated and may travel with the library.
 * @type {(request: FieldRequest) => Promise<FieldPlan>}
 */
const prepareField = (request) => persist(request.patience, async () => {
  const el = controlOf(findOne(request.target));
  const kind = kindOf(el);
  const plan = { ref: refOf(el), kind, type: isField(el) ? el.type : "editor" };
  if (!kind || (request.kind && request.kind !== kind)) {
    fail("element_not_editable", `${describe(el)} is not ${request.kind === "select" ? "a <select>; click it and then its option" : request.kind === "toggle" ? "a checkbox, radio button or switch" : "a text field"}`);
  }
  if (kind !== "toggle") {
    await makeUsable(el);
    if (kind === "text") return Object.assign(plan, prepareText(el, request));
    const expect = findOption(el, request.value);
    return Object.assign(plan, stateOf(el) === expect ? { expect } : { expect, input: "script" });
  }
  const expect = request.value.trim().toLowerCase();
  if (expect !== "true" && expect !== "false") fail("invalid_input", 'it takes "true" or "false"');
  if (stateOf(el) === expect) return Object.assign(plan, { expect });
  if (expect === "false" && roleOf(el) === "radio") fail("invalid_input", "a radio button is unchecked by checking another");
  lastValues.delete(plan.ref);
  // A checkbox that is drawn anew on the click never gets its input event.
  if (isToggle(el)) el.addEventListener("click", noteValue, { once: true });
  return Object.assign(plan, { expect, input: "click", aim: await aimAt(el, "click") });
});

/**
 * Reads fields back, once the page has had a moment to accept or undo the input.
 * @type {(request: {fields: {ref: string, expect?: string}[]}) => Promise<{fields: {value?: string, secret: boolean, heard: boolean, gone: boolean}[], stray?: string}>}
 */
const readFields = async ({ fields }) => {
  /** @type {(ref: string) => string | undefined} */
  const read = (ref) => {
    const el = byRef(ref);
    return el ? stateOf(el) : lastValues.get(ref);
  };
  await nextFrame();
  await eventually(1000, () => fields.every(({ ref, expect }) => expect === undefined || read(ref) === expect));
  const stray = watch && watch.stray;
  stopWatch();
  watch = undefined;
  const found = fields.map(({ ref }) => {
    const el = byRef(ref);
    if (el) {
      el.removeEventListener("input", noteValue);
      rememberSecret(el);
    }
    return { value: read(ref), secret: !el || isSecret(el), heard: lastValues.has(ref), gone: !el };
  });
  lastValues.clear();
  return { fields: found, stray };
};
