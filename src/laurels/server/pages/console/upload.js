// Sending a file, with progress both on its way up and while the server reads it.

import { Problem, address, parseExact, problemIn, unreachable } from "../shared/api.js";
import { newId } from "./intent.js";
import { key } from "./session.js";

// A smaller file is as quickly sent again, and then the server need keep no copy.
const KEPT_BYTES = 1_000_000;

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

/** A file that may be imported several times, as for previews. A large one is sent only once. */
export class Upload {
  #id;
  #progress;
  #signal;
  #isKept = Promise.resolve(false);

  /** `progress` gets {stage, done, total}. `signal` says that the file is no longer wanted. */
  constructor(file, progress, signal) {
    [this.file, this.#progress, this.#signal] = [file, progress, signal];
    this.#id = file.size >= KEPT_BYTES && newId();
  }

  /** `signal` stops this import, but lets the file finish arriving, since the next one needs it. */
  async send(route, query, signal) {
    await checkUnchanged(this.file);
    const url = Object.assign(address(route), { search: searchOf(query) });
    try {
      if (await this.#isKept) return await this.#post(url, null, signal);
    } catch (problem) {
      if (problem.code !== "not_found") throw problem;
    }
    return this.#post(url, this.file, signal);
  }

  /** Only XMLHttpRequest tells how much of a body has gone. */
  #post(url, body, signal) {
    signal?.throwIfAborted();
    this.#progress({ stage: body ? "sending" : "reading" });
    const request = new XMLHttpRequest();
    const lastLine = () => parseExact(request.responseText.split("\n").at(-2) ?? "{}");
    request.open("POST", url);
    request.setRequestHeader("authorization", `Bearer ${key()}`);
    request.setRequestHeader("accept", "application/x-ndjson");
    if (this.#id) request.setRequestHeader("upload-id", this.#id);
    // The reply begins once the server has the whole file.
    if (this.#id && body)
      this.#isKept = new Promise((resolve) => {
        request.onreadystatechange = () => resolve(request.status === 200);
      });
    signal?.addEventListener("abort", () => this.#isKept.then(() => request.abort()));
    this.#signal?.addEventListener("abort", () => request.abort());
    request.upload.onprogress = ({ loaded, total }) =>
      this.#progress({ stage: "sending", done: loaded, total });
    request.upload.onload = () => this.#progress({ stage: "reading" });
    request.onprogress = () => request.status === 200 && lastLine().stage && this.#progress(lastLine());
    return new Promise((resolve, reject) => {
      request.onerror = request.onabort = () => reject(unreachable());
      request.onload = () => {
        if (request.status !== 200) return reject(problemIn(request.responseText, request.status));
        const { result, error } = lastLine();
        if (result) resolve(result);
        else reject(error ? new Problem(error) : unreachable());
      };
      request.send(body);
    });
  }
}

/** For a screen that has no controls for a question's answers, so only the question is shown. */
export const upload = (route, query, file) =>
  new Upload(file, () => {}).send(route, query).catch((problem) => {
    throw Object.assign(problem, { message: problem.question?.text ?? problem.message });
  });
