// Asks a text model to write, and what it attended to. It has a worker of its own, so that training
// never waits for it.
import { RemoteCore } from "./remote.js";

/** @import {Said} from "./core.js" */
/** @import {Input} from "./inputs.js" */

/**
 * As ../writing.cpp prints it.
 * @typedef {object} Writing
 * @property {{number: number, text: string, from: number | null}[]} tokens
 * @property {number} given how many of the tokens the model did not write
 * @property {string} arithmetic
 * @property {boolean} has_word_pieces or else each token is a character
 */

/**
 * As ../attending.cpp prints it.
 * @typedef {object} Attending
 * @property {string[]} names of the tokens that were read, in quotes
 * @property {{name: string, heads: {weights: number[], shares: number[]}[]}[]} layers
 * @property {{number: number, name: string, probability: number}[]} next
 * @property {string} prompt the text of those tokens
 * @property {boolean} is_prompt_exact whether that text is cut into the same tokens again
 */

const writer = new RemoteCore();

/** @type {(file: Input, words: string[]) => Promise<{said: Said, result: any}>} */
async function askWriter(file, words) {
  const said = await writer.call("ask", [words], file.files, []);
  return { said, result: said.failure ? null : JSON.parse(said.lines[0]) };
}

/**
 * @param {Input} file of the model
 * @param {string[]} flags of `tiny generate`
 * @returns {Promise<{said: Said, result: Writing | null}>}
 */
export const writingOf = (file, flags) => askWriter(file, ["writing", file.path, ...flags]);

/**
 * What the model computed when it read the token at `place`, and chose the next one.
 * @param {Input} file
 * @param {Writing} writing
 * @param {number} place
 * @returns {Promise<{said: Said, result: Attending | null}>}
 */
export function attendingAt(file, { tokens }, place) {
  const read = tokens.slice(tokens[place].from ?? place, place + 1).map(({ number }) => number);
  const next = place + 1 < tokens.length ? ["--next", `${tokens[place + 1].number}`] : [];
  return askWriter(file, ["attending", file.path, "--tokens", read.join(), ...next]);
}
