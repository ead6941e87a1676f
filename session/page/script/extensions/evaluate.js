// The user's own expression.

/** @type {{id?: number, started?: boolean, outcome?: {json?: string, error?: string}}} */
let evaluation = {};

/**
 * Allows one expression to start, in this document only. chromedriver now and
 * then runs a script again in the page that the script navigated to.
 * @type {(request: {id: number}) => void}
 */
const allowEvaluation = ({ id }) => {
  evaluation = { id };
};

/**
 * Starts the expression, if one is given, and waits for its outcome.
 * @type {(request: {id: number, limit: number, patience: number}, expression?: () => Promise<unknown>) => Promise<{json?: string, error?: string}>}
 */
const evaluate = async ({ id, limit, patience }, expression) => {
  const current = evaluation;
  if (current.id !== id) fail("document_navigation_invalidated", "the page navigated");
  if (expression && !current.started) {
    current.started = true;
    const settled = expression()
      .then((value) => ({ json: JSON.stringify(value) || "null" }))
      .catch((error) => ({ error: clip(String(error), 2000) || "an empty error" }))
      .then((outcome) => (current.outcome = outcome));
    await Promise.race([settled, pause(50)]);
  }
  return persist(patience, () => {
    const outcome = current.outcome || fail("evaluation_timeout", "its promise has not settled", true);
    return (outcome.json || "").length > limit ? fail("result_too_large", "its result is over 1 MiB; return less") : outcome;
  });
};
