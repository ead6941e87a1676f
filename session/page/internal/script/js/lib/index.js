// Operations that work on elements import through here, which makes these modules one part of the bundle.

export * from "./aria.js";
export * from "./dom.js";
export * from "./fields.js";
export * from "./geometry.js";
export * from "./node.js";
export * from "./pointer.js";
export * from "./secrets.js";
export * from "./state.js";
export * from "./targets.js";
export * from "./text.js";
export * from "./time.js";
export * from "./view.js";
export * from "./visible.js";
export * from "./watch.js";
