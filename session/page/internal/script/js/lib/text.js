// Text as it is compared and reported.

export const MAX_NAME = 512;

/** @type {(text: string) => string} */
export const collapse = (text) => text.replace(/[\s\u200b]+/g, " ").trim();

/**
 * Collapses white space and shortens text, never inside a surrogate pair.
 * @type {(text: string, limit?: number) => string}
 */
export const clip = (text, limit = MAX_NAME) => {
  text = collapse(text);
  return text.length > limit ? text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "") + "\u2026" : text;
};
