// What the page shows, which is all in its address so that a link shows the same.

import { call, queryOf } from "../shared/api.js";

const PATIENCE_MS = 30_000;

export const board = decodeURIComponent(location.pathname.split("/").at(-1));

export const part = (id) => document.getElementById(id);

/** It gives up in the end, since a connection can stall without closing. */
export function read(route, query, signal) {
  const signals = [AbortSignal.timeout(PATIENCE_MS), signal].filter(Boolean);
  return call("GET", route, { query, signal: AbortSignal.any(signals) });
}

export const place = () =>
  Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value));

/** A count in the address, or `otherwise` if it is missing or is not one. */
export const countIn = (text, otherwise) => (/^\d{1,9}$/.test(text) && Number(text)) || otherwise;

export const addressWith = (changes) =>
  Object.assign(new URL(location), { search: queryOf({ ...place(), ...changes }) });

export function go(changes) {
  if (addressWith(changes).href === addressWith({}).href) return;
  history.pushState(null, "", addressWith(changes));
  dispatchEvent(new PopStateEvent("popstate"));
}

export const linkTo = (changes, then) => ({
  href: addressWith(changes),
  onclick(event) {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
    then?.();
  },
});

/** The card may be out of sight, as on a phone. Taking the focus also puts its keyboard away. */
export function goToCard() {
  part("card").hidden = false;
  part("card").focus({ preventScroll: true });
  part("finder").scrollIntoView({ block: "nearest" });
}

export const playerLink = (player) => linkTo({ player, view: "" }, goToCard);
