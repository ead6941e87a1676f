// Before input: is the target usable, and where? After it: did it arrive?

/** @typedef {{x: number, y: number}} Point */

/** @type {(win: Window) => Box} */
const viewportOf = (win) => {
  // innerWidth is inflated on some Android devices.
  const { offsetLeft: left, offsetTop: top, width, height } = win.visualViewport ||
    { offsetLeft: 0, offsetTop: 0, width: win.document.documentElement.clientWidth, height: win.innerHeight };
  return { left, top, right: left + width, bottom: top + height };
};

/** @type {(box: Box, view: Box) => Box} */
const intersect = (box, view) => ({
  left: Math.max(box.left, view.left), top: Math.max(box.top, view.top),
  right: Math.min(box.right, view.right), bottom: Math.min(box.bottom, view.bottom),
});

/** @type {(box: Box, across?: number, down?: number) => Point} */
const pointIn = (box, across = 0.5, down = 0.5) =>
  ({ x: Math.floor(box.left + (box.right - box.left) * across), y: Math.floor(box.top + (box.bottom - box.top) * down) });

/** @type {(doc: Document, point: Point) => El | null} */
const elementAt = (doc, { x, y }) => {
  let el = doc.elementFromPoint(x, y);
  for (let inner; el && el.shadowRoot && (inner = el.shadowRoot.elementFromPoint(x, y)) && inner !== el && el.shadowRoot.contains(inner);) el = inner;
  return asElement(el);
};

/**
 * Whether input on hit is input on el. Slotted text is hit as its host, and a
 * label passes clicks on unless they land on a link in it.
 * @type {(el: El, hit: El | null) => boolean}
 */
const reaches = (el, hit) => {
  const taker = closest(hit, (up) => up === el || is(up, "label,a[href],button"));
  return contains(el, hit) || (!!taker && taker.control === el) ||
    (!!hit && hit === /** @type {ShadowRoot} */ (el.getRootNode()).host && !!el.querySelector("slot"));
};

/**
 * Whether hit is on a control that is only a part of el, like a card's Delete
 * button. One that has all of el's text is what el merely wraps.
 * @type {(el: El, hit: El | null) => boolean}
 */
const isOnPart = (el, hit) => {
  const part = closest(hit, (up) => up === el || is(up, "a[href],button,input,select,[role=button]"));
  return !!part && contains(el, part) && renderedText(part, MAX_NAME) !== renderedText(el, MAX_NAME);
};

/**
 * The modal dialog that makes the rest of doc inert. Its backdrop is in every corner.
 * @type {(doc: Document) => El | null}
 */
const modalOf = (doc) =>
  closest(elementAt(doc, { x: 0, y: 0 }), (up) => is(up, "dialog") && CSS.supports("selector(:modal)") && is(up, ":modal"));

/**
 * Finds a point, in the library's document, at which input reaches el; or what is in the way.
 * @type {(el: El, surface: El) => {point?: Point, central?: boolean, cover?: El | null}}
 */
const hitTest = (el, surface) => {
  /** @type {El | null | undefined} */
  let cover;
  let central = true;
  /** @type {boolean | undefined} */
  let onPart;
  /** @type {ReturnType<typeof hitTest> | undefined} */
  let lastResort;
  /** @type {(box: Box, across: number, down: number) => Point | undefined} */
  const attempt = (box, across, down) => {
    let point = pointIn(box, across, down);
    for (let inner = el; ;) {
      const hit = elementAt(inner.ownerDocument, point);
      if (!reaches(inner, hit)) return void (cover = cover || hit);
      if (inner === el) onPart = isOnPart(el, hit);
      const frame = frameOf(inner);
      if (!frame) return point;
      const outer = boxOf(frame);
      const style = styleOf(frame);
      const scale = outer.width / frame.offsetWidth;
      point = {
        x: Math.round(outer.left + (point.x + frame.clientLeft + parseFloat(style.paddingLeft)) * scale),
        y: Math.round(outer.top + (point.y + frame.clientTop + parseFloat(style.paddingTop)) * scale),
      };
      inner = frame;
    }
  };
  for (const rect of Array.from(surface.getClientRects()).slice(0, 4)) {
    const box = intersect(rect, viewportOf(windowOf(el)));
    if (box.right <= box.left || box.bottom <= box.top) continue;
    for (const down of [0.5, 0.15, 0.85]) {
      for (const across of [0.5, 0.1, 0.9]) {
        const point = attempt(box, across, down);
        if (point && !onPart) return { point, central };
        lastResort = lastResort || (point && { point, central });
        central = false;
      }
    }
  }
  return lastResort || { cover };
};

/**
 * Changes whenever el's centre moves on the screen. A button that pulses stays in place.
 * @type {(el: El) => string}
 */
const placeOf = (el) =>
  [boxOf(el), boxOf(frameOf(el) || el), viewportOf(window)].map((box) => [box.left + box.right, box.top + box.bottom].map(Math.round)).join();

/** @type {(el: El, block: ScrollLogicalPosition) => void} */
const reveal = (el, block) => el.scrollIntoView({ block, inline: block === "center" ? block : "nearest", behavior: "instant" });

/**
 * Fails unless el is visible and enabled, and returns its surface.
 * @type {(el: El, evenDisabled?: boolean) => El}
 */
const requireEnabled = (el, evenDisabled) => {
  // A link around floats, or with display: contents, has no box of its own.
  const content = !hasArea(el) && isInline(el, styleOf(el)) && selectAll(el, "*").find((inner) => hasArea(inner) && isVisible(inner));
  const surface = content || surfaceOf(el) || fail("element_not_visible", describe(el) + " is not visible", true);
  return evenDisabled || !isDisabled(el) ? surface : fail("element_disabled", describe(el) + " is disabled", true);
};

/**
 * Fails unless el is visible, enabled, still and uncovered, scrolling as needed.
 * @type {(el: El, evenDisabled?: boolean) => Promise<{surface: El, point: Point, central?: boolean}>}
 */
const makeUsable = async (el, evenDisabled) => {
  // Some pages fade content in only once it has been scrolled to.
  if (!surfaceOf(el)) reveal(el, "center");
  const surface = requireEnabled(el, evenDisabled);
  /** @type {(from: El) => ReturnType<typeof hitTest>} */
  const search = (from) => {
    let hit = hitTest(el, from);
    // A sticky bar covers one position but rarely all three.
    for (const block of /** @type {const} */ (["center", "end", "start"])) {
      if (hit.central || (hit.point && block !== "center")) break;
      reveal(from, block);
      hit = hitTest(el, from);
    }
    return hit;
  };
  const label = isToggle(el) && labelsOf(el).find(isVisible);
  const used = search(surface).point || !label ? surface : (search(label), label);
  const before = placeOf(used);
  await nextFrame();
  await nextFrame();
  if (!isAlive(el) || placeOf(used) !== before) fail("viewport_unstable", describe(el) + " keeps moving", true);
  const { point, central, cover } = hitTest(el, used);
  if (point) return { surface: used, point, central };
  return cover
    ? fail("element_obscured", `${describe(el)} is covered by ${describe(cover)}; close that first`, true)
    : fail("element_not_visible", describe(el) + " cannot be scrolled into view", true);
};

/**
 * What became of the input that follows a check.
 * @typedef {{el: El | null, arrived?: boolean, finished?: boolean, stray?: string, opensTab?: boolean, stop: () => void}} Watch
 * @type {Watch | undefined}
 */
let watch;

/** How long a watch outlives its check when no confirmation comes, in milliseconds. */
const WATCH_LIFE = 20000;

/**
 * Records whether input reaches el. The page may shift while the command
 * travels, so a press that lands elsewhere is swallowed before the page sees it.
 * @type {(el: El | null, kind: "click" | "hover" | "key" | "swipe") => void}
 */
const startWatch = (el, kind) => {
  stopWatch();
  const types = { click: "pointerdown touchstart mousedown pointerup touchend mouseup click", hover: "mousemove mouseover", key: "keydown keypress keyup input submit", swipe: "touchstart pointerdown" }[kind].split(" ");
  const win = el ? windowOf(el) : window;
  const place = el && placeOf(el);
  const windows = new Set([win, window]);
  /** @type {(event: Event) => void} */
  const listener = (event) => {
    const hit = asElement(event.composedPath().find((node) => asElement(node).nodeType === 1) || null);
    const onTarget = kind === "key" || kind === "swipe" || (!!el && reaches(el, hit));
    if (onTarget && !current.stray) current.arrived = true;
    // A menu that opens on the press may take the click, but the target must not slide from under it.
    const slipped = !onTarget && event.type === "click" && !current.finished && !!el && isVisible(el) && placeOf(el) !== place;
    if (current.arrived && !slipped) {
      current.finished = current.finished || kind !== "click" || event.type === "click";
      if (closest(hit, (up) => is(up, "a[target],form[target]") && !/^(_self|_top|_parent|)$/.test(attribute(up, "target")))) current.opensTab = true;
    } else if (kind === "click" && event.isTrusted) {
      current.stray = current.stray || (hit ? describe(hit) : "the page");
      if (event.cancelable) event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  const open = win.open;
  /** @type {typeof open} */
  const noticingOpen = (...args) => {
    current.opensTab = true;
    return open.apply(win, args);
  };
  const timer = setTimeout(() => current.stop(), WATCH_LIFE);
  /** @type {Watch} */
  const current = (watch = {
    el,
    stop() {
      clearTimeout(timer);
      windows.forEach((each) => types.forEach((type) => each.removeEventListener(type, listener, true)));
      // Reading a frame that has since left this origin throws.
      if ((!el || isAlive(el) || win === window) && win.open === noticingOpen) win.open = open;
    },
  });
  win.open = noticingOpen;
  windows.forEach((each) => types.forEach((type) => each.addEventListener(type, listener, { capture: true, passive: false })));
};

/** Returns whether input had arrived. */
const stopWatch = () => {
  try {
    if (watch) watch.stop();
  } catch {
    // The watched frame navigated to another origin and took its listeners along.
  }
  return !!(watch && watch.arrived);
};

/**
 * @typedef {{at: Point, offset: Point, central?: boolean, part?: string, touch: boolean, blind: boolean}} Aim
 * `part` describes an inner control that is at the centre, and that `at` avoids.
 * `at` is in the visual viewport; `offset` counts from where WebDriver puts the handed element's centre.
 */

/**
 * The rectangle whose centre drivers take for el's.
 * @type {(el: El) => Box}
 */
const firstBoxOf = (el) => Array.from(el.getClientRects()).find((rect) => rect.width && rect.height) || boxOf(el);

/** @type {(el: El, kind: "click" | "hover") => Promise<Aim>} */
const aimAt = async (el, kind) => {
  const { surface, point, central } = await makeUsable(el, kind === "hover");
  // Element Click takes slotted content for something in the way, and WebKit cannot aim
  // from the empty rectangle that starts an inline element around a block. Both get the content.
  const { width, height } = surface.getClientRects()[0];
  const hit = elementAt(el.ownerDocument, pointIn(firstBoxOf(surface)));
  const origin = handOver(hit && !(surface.contains(hit) && width && height) && reaches(el, hit) ? hit : surface);
  const view = viewportOf(window);
  const centre = pointIn(intersect(firstBoxOf(origin), { left: 0, top: 0, right: innerWidth, bottom: innerHeight }));
  rememberSecrets(el);
  startWatch(el, kind);
  return {
    central,
    part: !central && hit && isOnPart(el, hit) ? describe(hit) : undefined,
    at: { x: Math.round(point.x - view.left), y: Math.round(point.y - view.top) },
    offset: { x: point.x - centre.x, y: point.y - centre.y },
    touch: matchMedia("(pointer: coarse)").matches,
    blind: scriptless() || isFrame(el),
  };
};

/**
 * The click may be on "show password".
 * @type {(el: El) => void}
 */
const rememberSecrets = (el) => selectAll(/** @type {Document} */ (el.getRootNode()), "[type=password]").forEach(rememberSecret);

/** @type {(request: {target: Target, hover?: boolean, patience: number}) => Promise<Aim>} */
const aim = ({ target, hover, patience }) => persist(patience, () => aimAt(findOne(target), hover ? "hover" : "click"));

/** @type {() => Promise<{arrived?: boolean, stray?: string, opensTab?: boolean}>} */
const confirmInput = async () => {
  const current = watch || fail("document_navigation_invalidated", "the page navigated");
  // A phone delivers the click some time after the finger lifts.
  await eventually(current.arrived ? 350 : 2000, () => current.finished || current.stray);
  stopWatch();
  watch = undefined;
  const { el, arrived, stray, opensTab } = current;
  return { arrived: arrived || (!!el && !el.ownerDocument.defaultView), stray, opensTab };
};

/** @type {(el: El) => void} */
const takeFocus = (el) => {
  // In WebKit an element stays the active one while keys go to another frame.
  windowOf(el).focus();
  el.focus();
  const focused = focusedIn(el.ownerDocument);
  if (!contains(el, focused) && !(focused && el.isContentEditable && contains(focused, el))) fail("element_not_focused", describe(el) + " does not take the focus", window === top);
};
