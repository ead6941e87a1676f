// Taps by position, for the live view on iOS.

/**
 * The ref of the control at a point of the visual viewport, or "".
 * @type {(request: {at: Point}) => string}
 */
const controlAt = ({ at: { x, y } }) => {
  const view = viewportOf(window);
  const el = closest(elementAt(document, { x: x + view.left, y: y + view.top }), (up) =>
    is(up, "a[href],button,label,summary") || kindOf(up) || takesClicks(up) || /^(button|link|menuitem|option|tab)$/.test(roleOf(up)));
  return el ? refOf(el) : "";
};
