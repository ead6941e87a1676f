// Tabs, where the driver cannot open one.

/** Returns whether the browser allowed it. */
export const openBlankTab = () => {
  const tab = open("about:blank");
  if (tab) tab.opener = null;
  return !!tab;
};
