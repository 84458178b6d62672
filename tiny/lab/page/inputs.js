// Files on their way into the page and out of it.
import { html } from "../../explain/page/dom.js";
import { actionButton, hideAlert } from "./messages.js";

/**
 * A file or a folder to give to the command. It never changes, so a model can keep the data that it
 * learned from. Every core already has the bundled files, so their `files` are empty.
 * A `caution` says how far a score on this data can be trusted.
 * @typedef {{path: string, files: import("./core.js").Files, caution?: string}} Input
 */

export const mostBytes = 100_000_000;

/** @type {(path: string, blob: Blob) => Input} */
export const fileInput = (path, blob) => ({ path, files: { [path]: blob } });

/** @type {(...inputs: (Input | null)[]) => import("./core.js").Files} */
export const filesOf = (...inputs) => Object.assign({}, ...inputs.map((input) => input?.files));

/** @param {Input} input */
export const isBundled = ({ files }) => Object.keys(files).length === 0;

/** Whether it is a folder of takes, and not one file. @param {Input} input */
export const isFolder = (input) => !isBundled(input) && !(input.path in input.files);

/** Copies a user's file, because it may change on the disk. @param {File} file */
export async function readInput(file) {
  if (file.size > mostBytes) {
    throw new Error(`${file.name}: it is over the lab's limit of ${mostBytes / 1e6} MB`);
  }
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name}: it cannot be read. If it is a folder, give the files in it`);
  });
  return fileInput(file.name.replace(/^-/, "./-"), new Blob([bytes])); // not like an option
}

/**
 * `toBlob` could deliver the file seconds late, after another sample has been chosen.
 * @param {HTMLCanvasElement} canvas
 */
export function pngFile(canvas) {
  const bytes = atob(canvas.toDataURL().split(",")[1]);
  return new Blob([Uint8Array.from(bytes, (letter) => letter.charCodeAt(0))]);
}

/**
 * A button that lets the user choose files.
 * @param {string} label
 * @param {(files: File[]) => unknown} take
 * @param {import("../../explain/page/dom.js").Attributes} attributes of its file input
 */
export function fileButton(label, take, attributes = {}) {
  const picker = html("input", { type: "file", hidden: "", ...attributes });
  picker.addEventListener("change", () => {
    const files = [...(picker.files ?? [])];
    picker.value = "";
    hideAlert();
    if (files.length > 0) take(files);
  });
  const button = actionButton(label, () => picker.click());
  return html("span", {}, button, picker);
}

/**
 * @param {string} name
 * @param {Blob} blob
 */
export function downloadLink(name, blob) {
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  return html("a", { href, download: name }, name);
}
