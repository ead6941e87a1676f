// Input that no driver can give.

/**
 * Sets a control that prepareField found ready. It fails only before it has changed anything.
 * @type {(request: FieldRequest) => {expect?: string}}
 */
const setField = (request) => {
  const el = findOne(request.target);
  const { value } = request;
  let expect;
  if (kindOf(el) === "select") {
    expect = findOption(el, value);
    el.focus();
    Reflect.set(el, "selectedIndex", +expect);
    lastValues.set(refOf(el), expect);
  } else {
    // The focus or the selection may have moved since.
    if (!prepareText(el, request).input) return {};
    if (!PICKED.test(el.type)) {
      el.ownerDocument.execCommand(value ? "insertText" : "delete", false, value);
      return {};
    }
    // The prototype's setter, because frameworks ignore changes made through the one they install.
    Reflect.set(windowOf(el).HTMLInputElement.prototype, "value", value, el);
    expect = el.value;
  }
  for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
  return { expect };
};
