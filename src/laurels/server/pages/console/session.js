// The key that the console calls with. It stays in this tab, and travels only in a header.

import { call } from "../shared/api.js";

const SLOT = "laurels-key";

export const key = () => sessionStorage.getItem(SLOT);

export async function signIn(secret) {
  if (!/^[!-~]+$/.test(secret)) throw new Error("A key has no spaces or accents. Copy it again.");
  await call("GET", "v1/boards", { key: secret });
  sessionStorage.setItem(SLOT, secret);
}

export function signOut() {
  sessionStorage.removeItem(SLOT);
  reload();
}

/** Draw the present view again from fresh data. */
export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));

const keyed = (method, route, options) =>
  call(method, route, { ...options, key: key() }).catch((problem) => {
    if (problem.status === 401) signOut();
    throw problem;
  });

export const read = (route, query) => keyed("GET", route, { query });
export const change = (method, route, body, query) => keyed(method, route, { body, query });
/** A PUT that does not bring back what was deleted while the page was open. */
export const edit = (route, body, query) => keyed("PUT", route, { body, query, mustExist: true });
