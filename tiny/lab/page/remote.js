// Runs each Core (see core.js) in a worker, so that the page never has to wait.
import { byId } from "../../explain/page/dom.js";

/** @typedef {import("./core.js").Core} Core */
/** @typedef {import("./core.js").Files} Files */

/**
 * What pack.js put into the page. Binary files are gzipped, and in base 64.
 * @type {{
 *   worker: string, wasm: string, files: Record<string, string>, manualCharacters: number,
 *   trained: {words: string[], record: import("./core.js").RunRecord, model: string},
 * }}
 */
export const bundle = JSON.parse(byId("data").textContent ?? "");

/** @param {string} text */
export async function unpacked(text) {
  const { body } = await fetch(`data:;base64,${text}`);
  return new Response(body?.pipeThrough(new DecompressionStream("gzip"))).blob();
}

/** What every worker starts from. */
export const startingKit = (async () => {
  /** @type {Files} */
  const files = {};
  for (const [path, text] of Object.entries(bundle.files)) files[path] = await unpacked(text);
  const wasm = await WebAssembly.compile(await (await unpacked(bundle.wasm)).arrayBuffer());
  const script = URL.createObjectURL(new Blob([bundle.worker], { type: "text/javascript" }));
  return { files, wasm, script };
})();

export class RemoteCore {
  /** @type {Promise<Worker> | null} */
  #worker = null;
  /** @type {{resolve: (result: any) => void, reject: (error: Error) => void}[]} */
  #waiting = [];

  /**
   * @template {keyof Core} Method
   * @param {Method} method
   * @param {Parameters<Core[Method]>} values
   * @returns {Promise<Awaited<ReturnType<Core[Method]>>>}
   */
  async call(method, ...values) {
    const worker = await (this.#worker ??= this.#start());
    worker.postMessage({ method, values });
    /** @type {Promise<any>} */
    const result = new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
    return result;
  }

  /** Frees the worker's memory. The next call starts a new worker. */
  close(why = "it was closed") {
    this.#worker?.then((worker) => worker.terminate());
    this.#worker = null;
    for (const { reject } of this.#waiting.splice(0)) reject(new Error(why));
  }

  async #start() {
    const { files, wasm, script } = await startingKit;
    const worker = new Worker(script);
    // Bad input is an ordinary result. An error means a crash, so the worker is closed.
    /** @param {string} error */
    const crash = (error) => this.close(`the program stopped (${error})`);
    worker.onerror = ({ message }) => crash(message);
    worker.onmessage = ({ data: { result, error } }) =>
      error ? crash(error) : this.#waiting.shift()?.resolve(result);
    this.#waiting.push({ resolve() {}, reject() {} });
    worker.postMessage({ method: "start", values: [wasm, files] });
    return worker;
  }
}

/**
 * Makes a function that asks for `work` to be done. Requests that come while it is under way
 * become one more round, so that a slow core never falls behind a quick hand.
 * @param {() => Promise<void>} work
 */
export function coalesced(work) {
  let [isBusy, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      isBusy = false;
    }
  };
}
