/** @typedef {{code: string, message: string, provider_note?: string}} Failure */

class RequestError extends Error {
  /** @param {Failure} failure */
  constructor(failure) {
    super(failure.message);
    this.failure = failure;
  }
}

/** @param {unknown} error @returns {Failure} */
export function failureOf(error) {
  if (error instanceof RequestError) return error.failure;
  return { code: "host_unreachable", message: "The host is not answering. If it was restarted, open the new link that it printed." };
}

/** Builds a route whose values stay single path segments. @param {TemplateStringsArray} parts @param {(string | number)[]} values */
export const route = (parts, ...values) => "api/" + String.raw(parts, ...values.map(encodeURIComponent));

/** @param {string} url @param {RequestInit} [init] */
export async function request(url, init) {
  const response = await fetch(url, init);
  if (response.ok) return response;
  if (response.headers.get("Content-Type") === "application/json") throw new RequestError(await response.json());
  throw new RequestError({ code: `http_${response.status}`, message: await response.text() });
}

/** @param {string} url @param {AbortSignal} [signal] */
export const get = async (url, signal) => (await request(url, { signal })).json();

/** @param {string} method @param {string} url @param {object} [body] */
export const send = (method, url, body) => request(url, { method, body: body && JSON.stringify(body) });

/** Resolves after the delay, or as soon as signal ends. @param {number} milliseconds @param {AbortSignal} signal @returns {Promise<void>} */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", finish);
      resolve();
    };
    const timer = setTimeout(finish, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", finish);
  });
}

/** Runs work now and again after each pause, until signal ends. @param {number} milliseconds @param {AbortSignal} signal @param {() => Promise<void>} work */
export async function repeat(milliseconds, signal, work) {
  while (!signal.aborted) {
    await work();
    await pause(milliseconds, signal);
  }
}
