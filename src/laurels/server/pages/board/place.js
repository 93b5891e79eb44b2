// What the page shows, which is all in its address so that a link shows the same.

import { call, queryOf } from "../shared/api.js";

export const board = decodeURIComponent(location.pathname.split("/").at(-1));

export const read = (route, query) => call("GET", route, { query });

export const place = () =>
  Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value));

const addressWith = (changes) =>
  Object.assign(new URL(location), { search: queryOf({ ...place(), ...changes }) });

export function go(changes) {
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

/** On a phone the neighbours are below the leaders, out of sight. */
export const playerLink = (player) =>
  linkTo({ player }, () => {
    const finder = document.getElementById("finder");
    finder.focus({ preventScroll: true });
    finder.scrollIntoView({ block: "nearest" });
  });
