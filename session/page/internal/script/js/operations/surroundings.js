// What the page is told of the user's place and preferences.

import { fail } from "../lib/base.js";

/**
 * In Firefox, the Intl of a driver's script is not the page's, and keeps the settings that it started with.
 * @type {(locale?: string, timeZone?: string) => Intl.ResolvedDateTimeFormatOptions}
 */
const resolved = (locale, timeZone) => new window.Intl.DateTimeFormat(locale, { timeZone }).resolvedOptions();

/**
 * Says of each setting whether the page sees something else. Names are compared as the browser spells them.
 * @type {(_: undefined, wanted: {color_scheme?: string, locale?: string, time_zone?: string}) => Record<string, boolean>}
 */
export const unmetSurroundings = (_, { color_scheme: scheme, locale, time_zone: zone }) => {
  let wanted;
  try {
    wanted = resolved(locale, zone);
  } catch (error) {
    return fail("invalid_input", String(/** @type {Error} */ (error).message));
  }
  const seen = resolved();
  return {
    "color scheme": !!scheme && !matchMedia(`(prefers-color-scheme: ${scheme})`).matches,
    "locale": wanted.locale.split("-")[0] !== seen.locale.split("-")[0],
    "time zone": wanted.timeZone !== seen.timeZone,
  };
};
