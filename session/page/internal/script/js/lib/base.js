// The runtime and the operations that need no elements import through here, which makes these modules one part of the bundle.

export * from "./state.js";
export * from "./text.js";
export * from "./time.js";
export * from "./view.js";
