// Pacing for input that is made by script.

import { scriptless } from "./time.js";

/**
 * Lets the page react, as it can between two real events. A timer would be slowed down in a tab that is behind.
 * @type {() => Promise<unknown>}
 */
export const nextTask = () => new Promise((resume) => {
  if (scriptless()) resume(0);
  const channel = new MessageChannel();
  channel.port1.onmessage = resume;
  channel.port2.postMessage(0);
});
