/**
 * @typedef {Record<string, string | number>} Args
 * @typedef {{views: string[], saved: string | null, details: string[] | null}} Setup
 *
 * @typedef {object} View
 * @property {string} title
 * @property {(root: HTMLElement) => Promise<() => Promise<void>>} mount Fills root, once, and returns what
 *   brings it up to date. That is called, never twice at once, when the URL, the size or the theme changes.
 */

/** @type {Setup} */
const setup = JSON.parse(document.getElementById("setup")?.textContent ?? "");

/** @type {Map<string, View>} by id */
const views = new Map();

/** What the page shows is all in its URL. */
const state = {
  /** @type {(name: string) => string} empty if it is not set */
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "",

  /** @type {(changes: Args) => string} the link to this page with some changes; an empty value removes one */
  link(changes) {
    const all = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(changes)) {
      if (value === "") all.delete(name);
      else all.set(name, String(value));
    }
    return `#${all}`;
  },

  /** @type {(changes: Args, step?: boolean) => void} a step is one that the Back button undoes */
  set(changes, step = false) {
    history[step ? "pushState" : "replaceState"](null, "", state.link(changes));
    dispatchEvent(new Event("hashchange"));
  },
};

/** @type {(question: string, args: Args | string) => string} */
function keyOf(question, args) {
  const query = new URLSearchParams(/** @type {Record<string, string>} */ (args));
  query.sort();
  return `${question}?${query}`;
}

/** @type {Promise<Map<string, unknown>> | null} the single file's answers */
const saved = setup.saved === null ? null : unpack(setup.saved);

/** @type {(base64: string) => Promise<Map<string, unknown>>} */
async function unpack(base64) {
  const zipped = await (await fetch(`data:;base64,${base64}`)).blob();
  const answers = await new Response(zipped.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  return new Map(
    Object.entries(answers).map(([key, answer]) => {
      const [question, query] = key.split("?");
      return [keyOf(question, query), answer];
    }),
  );
}

/** The error of a question whose answer the single file does not hold. */
class NotSaved extends Error {
  message = "This file does not hold that detail. Run sdectl view without -o to see it.";
}

/**
 * Asks the server, or the single file.
 * @template T
 * @param {string} question
 * @param {Args} [args]
 * @returns {Promise<T>}
 */
async function ask(question, args = {}) {
  const key = keyOf(question, args);
  if (saved) {
    const answers = await saved;
    if (!answers.has(key)) throw new NotSaved();
    return /** @type {T} */ (answers.get(key));
  }
  const response = await fetch(key).catch(() => {
    throw new Error("sdectl view no longer answers.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
