// Sending a file, with progress both on its way up and while the server reads it.

import { Problem, address, problemIn, unreachable } from "../shared/api.js";
import { key } from "./session.js";

/** Empty text is sent too, since to an import it means "no column". */
const searchOf = (query) =>
  new URLSearchParams(
    Object.entries(query).flatMap(([name, values]) => [values ?? []].flat().map((each) => [name, each])),
  );

/** A browser refuses to read a file that was saved again after it was chosen, as if the network had failed. */
async function checkUnchanged(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    const detail = `${file.name} has changed or moved since you chose it. Choose it again.`;
    throw new Problem({ code: "file_changed", detail });
  }
}

/** `progress` gets {stage, done, total}. Only XMLHttpRequest tells how much of a body has gone. */
export async function upload(route, query, file, progress, signal) {
  await checkUnchanged(file);
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const lastLine = () => JSON.parse(request.responseText.split("\n").at(-2) ?? "{}");
    request.open("POST", Object.assign(address(route), { search: searchOf(query) }));
    request.setRequestHeader("authorization", `Bearer ${key()}`);
    request.setRequestHeader("accept", "application/x-ndjson");
    request.upload.onprogress = ({ loaded, total }) => progress({ stage: "sending", done: loaded, total });
    request.onprogress = () => request.status === 200 && lastLine().stage && progress(lastLine());
    request.onerror = () => reject(unreachable());
    request.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => request.abort());
    request.onload = () => {
      if (request.status !== 200) return reject(problemIn(request.responseText, request.status));
      const { result, error } = lastLine();
      if (result) resolve(result);
      else reject(error ? new Problem(error) : unreachable());
    };
    request.send(file);
  });
}
