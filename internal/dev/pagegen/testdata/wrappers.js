// What a target can be inside. Each wrapper leaves all of its content within a person's reach.

/** @type {(style: string, width: number, height: number, ...children: Node[]) => Piece} */
const box = (style, width, height, ...children) =>
  ({ node: html(`<div style="position:relative;width:${width}px;height:${height}px;${style}"></div>`, ...children), width, height });

/** @type {(transform: string) => (inner: Piece) => Piece} */
const transformed = (transform) => ({ node, width, height }) => {
  const { a, b, c, d, e, f } = new DOMMatrix(transform);
  const across = Math.ceil(Math.abs(a) * width + Math.abs(c) * height);
  const down = Math.ceil(Math.abs(b) * width + Math.abs(d) * height);
  const placed = box(`position:absolute;left:${(across - width) / 2}px;top:${(down - height) / 2}px;transform:${transform}`, width, height, node);
  return box("", across + e, down + f, placed.node);
};

/** @type {(zoom: number) => (inner: Piece) => Piece} */
const zoomed = (zoom) => ({ node, width, height }) => box("", width * zoom, height * zoom, box(`zoom:${zoom}`, width, height, node).node);

/** @type {(height: number) => HTMLElement} */
const filler = (height) => decoy("Filler", `width:140px;height:${height}px`);

/** Steps that need the page in the document. @type {(() => unknown)[]} */
const onceShown = [];

/** @type {Record<string, (inner: Piece) => Piece>} */
const wrappers = {
  shadow({ node, width, height }) {
    const host = box("", width, height);
    host.node.attachShadow({ mode: "open" }).append(node);
    return host;
  },
  slot({ node, width, height }) {
    const host = box("", width, height + 20, node);
    host.node.attachShadow({ mode: "open" }).append(filler(20), html("<slot></slot>"));
    return host;
  },
  shrink: transformed("scale(0.6)"),
  grow: transformed("scale(1.4)"),
  rotate: transformed("rotate(25deg)"),
  mirror: transformed("scaleX(-1)"),
  translate: transformed("translate(30px,45px)"),
  "zoom-in": zoomed(1.5),
  "zoom-out": zoomed(0.7),
  scroller: ({ node, width }) => box("overflow:auto", width + 20, 120, filler(400), node, filler(200)),
  "side-scroller": ({ node, height }) => box("overflow:auto", 180, height + 20, html(`<div style="width:max-content;padding:0 200px 0 500px"></div>`, node)),
  "sticky-bar"({ node, width }) {
    const area = box("overflow:auto", width + 20, 170, decoy("Bar", "position:sticky;top:0;z-index:5;width:100%;height:80px"), filler(100), node, filler(200));
    onceShown.push(() => (area.node.scrollTop = 190));
    return area;
  },
  "below-fold": ({ node, width, height }) => box("", width, height + 1500, filler(1200), node, filler(300)),
  fixed: ({ node, width, height }) => box("", width + 20, height + 20,
    html(`<div style="position:fixed;z-index:6;left:0;bottom:0;max-width:100%;max-height:100%;overflow:auto;background:#fff"></div>`, node)),
  dialog({ node }) {
    const dialog = html(`<dialog style="padding:4px"></dialog>`, node);
    onceShown.unshift(() => dialog.showModal()); // The innermost opens last.
    return box("", 140, 40, dialog);
  },
  veil: ({ node, width, height }) => box("", width, height, node, html(`<div style="position:absolute;inset:0;background:#0002;pointer-events:none"></div>`)),
};

/** The same server under another name is another site, which gets a process of its own. */
const otherSite = () => `http://${location.hostname === "localhost" ? "127.0.0.1" : "localhost"}:${location.port}`;

/** @type {Record<string, () => string>} */
const frameAttributes = {
  frame: () => `src="${location.pathname}"`,
  "foreign-frame": () => `src="${otherSite()}${location.pathname}"`,
  "sandboxed-frame": () => `src="${location.pathname}" sandbox=allow-scripts`,
};
