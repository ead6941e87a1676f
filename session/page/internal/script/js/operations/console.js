// What the gateway's script has collected.

/** Returns the report of the messages that may not have reached the gateway yet, as JSON. */
export const pendingMessages = () => {
  const report = Reflect.get(window, Symbol.for("horizon.console"));
  return report ? String(report()) : "";
};
