// What nearly every page needs is one part of the bundle, which is smaller than five.

export * from "./common/fields.js";
export * from "./common/outline.js";
export * from "./common/pointer.js";
export * from "./common/values.js";
export * from "./common/wait.js";
