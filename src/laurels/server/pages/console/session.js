// The key that the console calls with. It stays in this tab, and travels only in a header.

import { call, noneIf, path } from "../shared/api.js";

const SLOT = "laurels-key";

/** The most that the server lists at once. */
export const MOST_ROWS = 1000;
export const WAY_BACK =
  "To get a new admin key, delete the file `admin.key` in the data folder and restart the server, which writes another.";

let grants = { key: null, levels: [] };

export const key = () => sessionStorage.getItem(SLOT);

export async function signIn(secret) {
  if (!/^[!-~]+$/.test(secret)) throw new Error("A key has no spaces or accents. Copy it again.");
  await call("GET", "v1/boards", { key: secret });
  sessionStorage.setItem(SLOT, secret);
}

/** Whether the key may `write`, be `admin` of its boards, or run a whole `game`. */
export const can = (level) => grants.levels.includes(level);

/** No route tells a key its role, so this makes calls that change nothing, and sees which are forbidden. */
export async function learnGrants() {
  const secret = key();
  if (grants.key === secret) return;
  const isAllowed = (request) =>
    request.then(
      () => true,
      (problem) => problem.status === 422 || noneIf("forbidden")(problem),
    );
  const levels = [];
  if (await isAllowed(read("v1/keys"))) levels.push("write", "admin", "game");
  else if (await isAllowed(change("POST", "v1/scores", { scores: [] }))) {
    const [first] = (await read("v1/boards", { limit: 1 })).boards;
    levels.push("write");
    // A key without a board yet may be the admin of a prefix.
    if (!first || (await isAllowed(change("POST", path`v1/boards/${first.board}/settle`, { period: [] })))) {
      levels.push("admin");
    }
  }
  grants = { key: secret, levels };
}

export function signOut() {
  sessionStorage.removeItem(SLOT);
  reload();
}

/** Draw the present view again from fresh data. */
export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));

const keyed = (method, route, options) =>
  call(method, route, { ...options, key: key() }).catch((problem) => {
    if (problem.status === 401 && key()) {
      signOut();
      dispatchEvent(new Event("keyrefused"));
    }
    throw problem;
  });

/** A read with a body is a POST. */
export const read = (route, query, body) => keyed(body ? "POST" : "GET", route, { query, body });
export const change = (method, route, body, query) => keyed(method, route, { body, query });
/** A PUT that does not bring back what was deleted while the page was open. */
export const edit = (route, body, query) => keyed("PUT", route, { body, query, mustExist: true });
