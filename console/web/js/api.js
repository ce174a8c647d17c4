// The only way to the server. Every page works through sql(), so it can do just what its role could in psql.

/** @typedef {Record<string, any>} Row */
/** @typedef {{name: string, type: string}} Column */
/** @typedef {{sqlstate?: string, message: string, detail?: string, hint?: string, where?: string, position?: number,
 *   severity?: string, node?: string}} Problem */
/** @typedef {{tag: string, columns?: Column[], rows?: any[][], truncated?: boolean}} Result */
/** @typedef {Result & {earlier?: Result[], notices?: Problem[]}} Answer */

export class Refusal extends Error {
  /** @param {{error: Problem, earlier?: Result[], notices?: Problem[]}} answer */
  constructor(answer) {
    super(answer.error.message);
    this.answer = answer;
  }
}

/** @param {unknown} error @returns {Problem} */
export function problemOf(error) {
  if (error instanceof Refusal) return error.answer.error;
  return { message: error instanceof Error ? error.message : String(error) };
}

/** Who is signed in, and where they work. It lasts as long as the tab.
 * @type {{token?: string, user?: string, database?: string, project?: string}} */
export const session = JSON.parse(sessionStorage.getItem("session") ?? "{}");

/** @param {typeof session} change */
export function amendSession(change) {
  sessionStorage.setItem("session", JSON.stringify(Object.assign(session, change)));
}

/** @param {string} path @param {RequestInit} init @param {Record<string, string>} [query] */
async function request(path, init, query) {
  const search = new URLSearchParams({ database: session.database ?? "", schema: session.project ?? "", ...query });
  const { token } = session;
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...init.headers };
  const response = await fetch(`api/v1/${path}?${search}`, { ...init, headers }).catch((error) => {
    throw init.signal?.aborted ? error : new Refusal({ error: { sqlstate: "08006", message: "The server does not answer." } });
  });
  if (response.ok) return response;
  // A late answer to an earlier session must not end this one.
  if (response.status === 401 && path !== "session" && token === session.token) {
    amendSession({ token: undefined });
    dispatchEvent(new Event("signedout"));
  }
  throw new Refusal(await response.json().catch(() => ({ error: { message: `The answer was ${response.status}.` } })));
}

/** With no role it tries the first superuser, whom a local server may let in.
 * @param {string} database @param {string} [role] @param {string} [password] */
export async function signIn(database, role, password) {
  const bytes = new TextEncoder().encode(`${role}:${password}`);
  const headers = { Authorization: role ? `Basic ${btoa(String.fromCharCode(...bytes))}` : "" };
  const { token, user } = await (await request("session", { method: "POST", headers }, { database, schema: "" })).json();
  amendSession({ token, user, database });
}

/** What the pages hold that is not saved. It is not stored, since it may hold a password. @type {Map<string, any>} */
const unsaved = new Map();

/** A page's work in progress, which each role has apart for each project. @template T @param {string} page */
export function workOf(page) {
  const key = () => JSON.stringify([page, session.user, session.database, session.project]);
  return { get: () => /** @type {T | undefined} */ (unsaved.get(key())), set: (/** @type {T | undefined} */ work) => void unsaved.set(key(), work) };
}

export async function signOut() {
  unsaved.clear();
  await request("session", { method: "DELETE" }).catch(() => {}); // The token is forgotten either way.
  sessionStorage.clear();
  amendSession({ token: undefined, project: undefined });
  dispatchEvent(new Event("signedout"));
}

/** @param {string} text
 * @param {{params?: unknown[], autocommit?: boolean, text?: boolean, limit?: number, signal?: AbortSignal}} [options]
 * @returns {Promise<Answer>} */
export async function sql(text, { signal, ...options } = {}) {
  return (await request("sql", { method: "POST", body: JSON.stringify({ sql: text, ...options }), signal })).json();
}

/** @param {string} text @param {unknown[]} params @returns {Promise<Row[]>} */
export async function rows(text, ...params) {
  const { columns = [], rows = [] } = await sql(text, { params });
  return rows.map((row) => Object.fromEntries(columns.map((column, i) => [column.name, row[i]])));
}

/** @param {string} text @param {unknown[]} params @returns {Promise<any>} */
export async function value(text, ...params) {
  return (await sql(text, { params })).rows?.[0]?.[0];
}

/** Yields the events of a subscription. EventSource cannot send a token.
 * @param {string} relation @param {AbortSignal} signal @returns {AsyncGenerator<{event: string, data: any}>} */
export async function* subscribe(relation, signal) {
  const response = await request(`subscribe/${encodeURIComponent(relation)}`, { signal }, { text: "true" });
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (pending + chunk.value).split("\n\n");
    pending = events.pop() ?? "";
    for (const text of events) {
      const event = text.slice("event: ".length, text.indexOf("\n"));
      const data = JSON.parse(text.slice(text.indexOf("\ndata: ") + "\ndata: ".length));
      if (event === "error") throw new Refusal({ error: data });
      yield { event, data };
    }
  }
}
