// Entering a cross-origin frame.

import { describe, fail, findOne, handOver, hitTest, reveal } from "../lib/index.js";

/** @type {(target: Target, args: {reveal?: boolean}) => void} */
export const frameElement = (target, args) => {
  const frame = findOne(target);
  if (args.reveal && !hitTest(frame, frame).central) {
    reveal(frame, "center");
    const { point, cover } = hitTest(frame, frame);
    if (!point && cover) fail("element_obscured", `its frame is covered by ${describe(cover)}; close that first`, true);
  }
  handOver(frame);
};
