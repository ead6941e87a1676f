// Cookies, for iOS, whose driver drops attributes without a word.

/**
 * Returns whether the browser kept the cookie.
 * @type {(_: undefined, args: {pair: string, attributes: string}) => boolean}
 */
export const setCookie = (_, { pair, attributes }) => {
  document.cookie = pair + attributes;
  return document.cookie.split("; ").some((kept) => kept === pair || "hb." + kept === pair); // The gateway's script hides that prefix.
};
