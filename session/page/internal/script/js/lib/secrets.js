// Which fields hold a value that must never be reported.

import { attribute, is, isToggle, labelsOf, styleOf } from "./dom.js";
import { secretFields } from "./state.js";

/**
 * "Show password" may swap the field for a new one, so the values are kept too.
 * @type {Set<string>}
 */
const secretValues = new Set();

const SECRET_HINT = /passw|passcode|pwd|one-time-code|cc-(number|csc|exp)|card.?(num|no\b)|security.?code|(^|[^a-z])(card|cv[cv]2?|csc|t?otp|pin)([^a-z]|$)/i;

/** @type {(el: El) => boolean} */
export const isSecret = (el) => {
  if (secretFields.has(el)) return true;
  if (!is(el, "input,textarea") || isToggle(el)) return false;
  const hints = ["type", "autocomplete", "name", "id", "aria-label", "placeholder"].map((name) => attribute(el, name));
  const secret = secretValues.has(el.value) ||
    SECRET_HINT.test(hints.concat(labelsOf(el).map((label) => label.textContent || "")).join(" ")) ||
    /disc|circle|square/.test(styleOf(el).getPropertyValue("-webkit-text-security"));
  if (secret) secretFields.add(el);
  return secret;
};

/** @type {(el: El) => void} */
export const rememberSecret = (el) => {
  if (el.value && isSecret(el)) secretValues.add(el.value);
};
