// Sending a file, with progress both on its way up and while the server reads it.

import { Problem, address, problemIn, unreachable } from "../shared/api.js";
import { key } from "./session.js";

/** `progress` gets {stage, done, total}. Only XMLHttpRequest tells how much of a body has gone. */
export function upload(route, query, file, progress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const lastLine = () => JSON.parse(request.responseText.split("\n").at(-2) ?? "{}");
    request.open("POST", address(route, query));
    request.setRequestHeader("authorization", `Bearer ${key()}`);
    request.setRequestHeader("accept", "application/x-ndjson");
    request.upload.onprogress = ({ loaded, total }) => progress({ stage: "sending", done: loaded, total });
    request.onprogress = () => request.status === 200 && lastLine().stage && progress(lastLine());
    request.onerror = () => reject(unreachable());
    request.onload = () => {
      if (request.status !== 200) return reject(problemIn(request.responseText, request.status));
      const { result, error } = lastLine();
      if (result) resolve(result);
      else reject(error ? new Problem(error) : unreachable());
    };
    request.send(file);
  });
}
