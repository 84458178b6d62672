// The sample that each model is asked about. Models with the same data share their sample, so that
// their answers can be compared.
import { fileInput } from "./inputs.js";
import { bundledDigits } from "./sources.js";
import { tell } from "./state.js";

/** @import {Input} from "./inputs.js" */
/** @import {Model} from "./models.js" */

/**
 * @typedef {object} SampleParts
 * @property {number} index within its file
 * @property {number} [count] of the samples in its file, once that is known
 * @property {number} [place] its number in the model's own data, if it comes from there
 * @property {string} [name] to show in place of its path
 * @property {string} [prompt] for a text model, in place of a file
 */
/** @typedef {Input & SampleParts} Sample */

const testDigits = { path: "data/sample/test-images-idx3-ubyte.gz", files: {}, name: "Test digit" };

/** @type {WeakMap<Input | Model, Sample | null>} */
const samples = new WeakMap();

/** The files of a folder. It is empty if the data is one file. @param {Input} data */
const filesIn = ({ path, files }) => Object.keys(files).filter((file) => file !== path);

/**
 * One of the data's own samples.
 * @param {Input} data
 * @param {number} place
 * @returns {Sample}
 */
export function sampleIn(data, place) {
  const paths = filesIn(data);
  if (paths.length === 0)
    return { ...(data === bundledDigits ? testDigits : data), index: place, place };
  const inFolder = place % paths.length;
  const path = paths[inFolder];
  return { ...fileInput(path, data.files[path]), index: 0, place: inFolder };
}

/** @param {Model} model */
export function sampleOf(model) {
  const { data } = model;
  if (data && !samples.has(data)) {
    samples.set(data, sampleIn(data, data === bundledDigits ? 1 : 0)); // the first digit is hard to read
  }
  return samples.get(data ?? model) ?? null;
}

/**
 * @param {Model} model
 * @param {Sample | null} sample
 */
export function setSample(model, sample) {
  samples.set(model.data ?? model, sample);
  tell("sample");
}

/**
 * Goes to another sample of the same file or folder. After a single sample, such as a drawing, it goes
 * back to the model's own data.
 * @param {Model} model
 * @param {1 | -1} by
 */
export function turnSample(model, by) {
  const [sample, { data }] = [sampleOf(model), model];
  if (data && sample?.place !== undefined) {
    const last = filesIn(data).length > 0 ? Infinity : (sample.count ?? Infinity) - 1;
    const place = Math.max(0, Math.min(sample.place + by, last));
    setSample(model, { ...sampleIn(data, place), count: sample.count });
  } else if (sample?.count && sample.count > 1) {
    const index = Math.max(0, Math.min(sample.index + by, sample.count - 1));
    setSample(model, { ...sample, index });
  } else if (data) {
    setSample(model, sampleIn(data, 0));
  }
}

/** It is one word, so that a prompt such as "-h" is not taken for an option. @param {string} prompt */
export const promptWord = (prompt) => `--prompt=${prompt}`;

/** How `answer` and `explore` are told the sample. @param {Sample} sample */
export function sampleWords({ path, index, prompt }) {
  if (prompt !== undefined) return [promptWord(prompt)];
  return index > 0 ? [path, "--index", `${index}`] : [path];
}
