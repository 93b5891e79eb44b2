// Following the top of a board.

import { Problem, address, parseExact, path, unreachable } from "../shared/api.js";
import { board, read } from "./place.js";

/** Calls `show` with each page until `signal` aborts. Rejects with the reason when the stream ends. */
export function follow(query, signal, show) {
  return new Promise((resolve, reject) => {
    if (signal.aborted) return resolve();
    const stream = new EventSource(address(path`v1/boards/${board}/live`, query));
    signal.addEventListener("abort", () => resolve(stream.close()));
    stream.onmessage = ({ data }) => show(parseExact(data));
    stream.addEventListener("end", ({ data }) => {
      stream.close();
      reject(new Problem(JSON.parse(data)));
    });
    stream.onerror = () => {
      stream.close();
      // An EventSource is not told why it was refused. The plain read is, or else stands in for it.
      read(path`v1/boards/${board}/top`, query)
        .then((page) => signal.aborted || show(page))
        .then(unreachable)
        .then(reject, reject);
    };
  });
}
