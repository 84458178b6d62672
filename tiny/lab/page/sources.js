// The kinds of data that a run can learn from. Each kind is one choice at the top of the form.
import { byId, html } from "../../explain/page/dom.js";

/** @import {Input} from "./inputs.js" */

/**
 * @typedef {object} Source
 * @property {string[]} nets the networks on offer. The first is the usual one.
 * @property {() => string} path the value of --data for what the form shows now
 * @property {(path: string) => void} [show] makes the form show the data that a link names
 * @property {(path: string) => Input | null} find null if the user has yet to open that file.
 *   It gives the same object for the same data, and throws if the data is not ready to learn from.
 * @property {boolean} [waitsForFiles] a link may name a user's file, and its run then waits for it
 * @property {() => boolean} [hasUnsaved] whether closing the page would lose some of its data
 * @property {(files: File[]) => Promise<void>} [take] files that were dropped while it is chosen
 */

/** By kind. The modules of text, sound and camera add theirs. @type {Map<string, Source>} */
export const sources = new Map();

/** @param {string} kind */
export const sourceOf = (kind) => /** @type {Source} */ (sources.get(kind));

/** The command uses these digits if it gets no --data. @type {Input} */
export const bundledDigits = { path: "", files: {} };

/** @param {Input} data */
export const dataName = (data) => data.path || "the bundled digits";

sources.set("digits", {
  nets: ["lenet", "mlp", "convnet", "resnet", "resnet20", "vit", "autoencoder", "conv1d"],
  path: () => "",
  find: () => bundledDigits,
});

const tableChoice = /** @type {HTMLSelectElement} */ (byId("table"));
/** By path. A file of the same name replaces a table here, but not in the runs that have it. */
const tables = new Map([["data/cells.csv", { path: "data/cells.csv", files: {} }]]);

/** @param {string} path */
function showTable(path) {
  if (![...tableChoice.options].some(({ value }) => value === path)) {
    tableChoice.append(html("option", { value: path }, path));
  }
  tableChoice.value = path;
}

sources.set("table", {
  nets: ["mlp", "autoencoder", "conv1d", "lenet", "convnet", "resnet", "resnet20"],
  path: () => tableChoice.value,
  show: showTable,
  find: (path) => tables.get(path) ?? null,
  waitsForFiles: true,
});

/** @param {Input} table */
export function keepTable(table) {
  tables.set(table.path, table);
}
