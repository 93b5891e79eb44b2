// The key that the console calls with. It stays in this tab, and travels only in a header.

import { call } from "../shared/api.js";

const SLOT = "laurels-key";

/** The most that the server lists at once. */
export const MOST_ROWS = 1000;
export const WAY_BACK =
  "To get a new admin key, delete the file `admin.key` in the data folder and restart the server, which writes another.";

let own = {};

export const key = () => sessionStorage.getItem(SLOT);

export async function signIn(secret) {
  if (!/^[!-~]+$/.test(secret)) throw new Error("A key has no spaces or accents. Copy it again.");
  await call("GET", "v1/key", { key: secret });
  sessionStorage.setItem(SLOT, secret);
}

/** Whether the key may `write`, be `admin` of its boards, or run a whole `game` or the whole `server`. */
export const can = (level) =>
  ({
    write: own.role !== "read",
    admin: own.role === "admin",
    game: own.role === "admin" && !own.boards,
    server: own.role === "admin" && !own.boards && !own.game,
  })[level];

/** The key's `id`, `role`, `boards` and `game`. */
export const ownKey = () => own;

export async function learnOwnKey() {
  const secret = key();
  if (own.secret !== secret) own = { ...(await read("v1/key")), secret };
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
