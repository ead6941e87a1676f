// Entering a cross-origin frame.

/** @type {(request: {target: Target, reveal?: boolean}) => {}} */
const frameElementFor = (request) => {
  const frame = findOne(request.target);
  if (request.reveal && !hitTest(frame, frame).central) {
    reveal(frame, "center");
    const { point, cover } = hitTest(frame, frame);
    if (!point && cover) fail("element_obscured", `its frame is covered by ${describe(cover)}; close that first`, true);
  }
  handOver(frame);
  return {};
};
