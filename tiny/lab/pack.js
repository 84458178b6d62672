// Puts the lab into one file: the page, the command in WebAssembly, the bundled data, and a LeNet
// that is trained by this same WebAssembly.
//
//   node pack.js SHELL.html LOADER.js OUT.html
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { gzipSync } from "node:zlib";
import { Core } from "./page/core.js";
import { sentencesOfManual } from "./sentences.js";

const [shell, loader, out] = process.argv.slice(2);
const limit = 7_000_000;

/** @param {string} path from the top of the project */
const source = (path) => readFileSync(new URL(`../../${path}`, import.meta.url));
/** @param {Uint8Array} bytes */
const packed = (bytes) => gzipSync(bytes, { level: 9 }).toString("base64");

const wasm = readFileSync(loader.replace(/js$/, "wasm"));
const digits = readdirSync(new URL("../../data/sample", import.meta.url));
const paths = [
  "data/cells.csv",
  "examples/small_gpt.json",
  "examples/mlperf_keywords.json",
  ...digits.map((name) => `data/sample/${name}`),
];
const manual = sentencesOfManual();

const core = await Core.start(
  createRequire(import.meta.url)(loader),
  await WebAssembly.compile(wasm),
  Object.fromEntries(paths.map((path) => [path, new Blob([source(path)])])),
);
// Shifted digits make it better at those that people draw.
const words = "train lenet --epochs 20 --shift 2 --out lenet.tiny".split(" ");
await core.begin(words, {});
const { record, model, failure } = core.advance(Infinity);
if (failure || !model) throw new Error(failure);

// A page that is opened from a file cannot start a worker that is a module.
const script = ["core.js", "worker.js"].map((name) => source(`tiny/lab/page/${name}`)).join("");
const data = JSON.stringify({
  worker: readFileSync(loader) + script.replace(/^(import [^;]*;|export )/gm, ""),
  wasm: packed(wasm),
  files: {
    ...Object.fromEntries(paths.map((path) => [path, packed(source(path))])),
    "tiny-manual.txt": packed(Buffer.from(manual)),
  },
  manualCharacters: manual.length,
  trained: { words, record, model: packed(new Uint8Array(await model.arrayBuffer())) },
});
const page = readFileSync(shell, "utf8").replace('"DATA"', () => data.replaceAll("<", "\\u003c"));
const size = Buffer.byteLength(page);
if (size > limit) throw new Error(`the page has ${size} bytes, over its limit of ${limit}`);
writeFileSync(out, page);
