// The recording that explore.cpp wrote into the page. Arrays are in N, C, H, W order.
import { byId, rounded } from "./dom.js";

/** @typedef {Uint8Array | Int8Array | Int32Array | Float32Array | Float64Array} Numbers */
/** @typedef {[n: number, c: number, y: number, x: number]} Place also serves for sizes */
/** @typedef {{scale: number, zero: number, min: number, max: number}} Grid */
/** @typedef {{dims: Place, grids: Grid[], codes: Numbers}} Codes one grid, or one a filter */
/** @typedef {{dims: Place, values: Numbers}} Field */
/** @typedef {{int8: Numbers, simulated: Numbers | null, float: Numbers | null}} SideBySide */
/** @typedef {Record<"kernel" | "stride" | "dilation" | "padding", [number, number]>} Window */
/** @typedef {{loops: {count: number, step: Place}[], first: Place}} Walk */
/** @typedef {[multiplier: number, shift: number, roundsTwice: number]} Rescale */
/** @typedef {"forward" | "input" | "weight"} Pass */

/**
 * @typedef {object} Product a convolution, as in kernels/base/geometry.h
 * @property {Place} input
 * @property {Place} output
 * @property {Window} window
 * @property {number} groups
 * @property {boolean} transposed
 * @property {number} rows
 * @property {Codes} weights
 * @property {number[]} bias
 * @property {Rescale[] | null} rescales
 * @property {Numbers} sums from the reference kernel, without the bias
 * @property {Backward | null} backward
 */

/**
 * @typedef {object} Backward
 * @property {Codes} gradient
 * @property {Numbers} inputSums
 * @property {Numbers} weightSums
 * @property {number[]} weightUnits
 * @property {Numbers} floatWeightGradient
 * @property {number[]} cut the offsets of weights that a connection table leaves out
 * @property {Numbers} master
 * @property {Numbers} updated the weights' codes after one step
 */

/**
 * @typedef {object} Rule for a layer that sums no products
 * @property {{starts: Walk, taps: Walk}[]} reads one for each input, as in kernels/base/walk.h
 * @property {string[]} forward one for each place in `dims`
 * @property {Place} dims the output's, but 1 where the rule does not vary
 * @property {number[]} multipliers one for each input, if the rule adds up codes
 * @property {{name: string, values: Numbers, rescales: Rescale[], zero: number | null} | null} sums
 *   the integer that is rescaled to each output's code; there is one rescale for each place in
 *   `dims`, and `zero` may take the place of the output's zero point
 * @property {Numbers | null} unrounded or else the real values that are rounded to those codes
 * @property {string} backward
 */

/**
 * @typedef {object} Stage
 * @property {string} name
 * @property {string} title
 * @property {string} kind
 * @property {boolean} hasRelu
 * @property {number[]} inputs
 * @property {Place} dims
 * @property {Codes[]} operands
 * @property {SideBySide} output
 * @property {Codes | null} codes
 * @property {Numbers | null} gradient
 * @property {SideBySide | null} inputGradient
 * @property {Product | null} product
 * @property {Rule | null} rule
 */

/**
 * @typedef {object} Outcome `answer` and the probabilities are a classifier's
 * @property {number} loss
 * @property {string | null} label
 * @property {string} [answer]
 * @property {number} [probability]
 * @property {number[]} [probabilities] one for each output
 */

/**
 * How a value is scaled: (value - mean) / deviation.
 * @typedef {object} Unit
 * @property {number} mean
 * @property {number} deviation
 * @property {boolean} isBent if so, those two are of the piece of the map that the value lies in
 * @property {number} offset the reading in the table is value + offset
 */

/** @typedef {Unit[]} Scaling each serves a run of values */

/**
 * @typedef {object} Recording
 * @property {string} model
 * @property {string} sample
 * @property {Numbers} input in the user's units, as the output is
 * @property {Numbers} output
 * @property {Scaling | null} inputScaling
 * @property {Scaling | null} outputScaling
 * @property {"classify" | "reconstruct" | "regress"} task
 * @property {string[]} inputNames one for each value, one for each channel, or none
 * @property {string[]} outputNames
 * @property {number[][] | null} colourRanges black and white in each channel of a colour picture
 * @property {Outcome} outcome
 * @property {number} learningRate
 * @property {string} whyNoBackward
 * @property {Stage[]} stages
 */

/** One number of the recording. @typedef {{stage: number, pass: Pass, offset: number}} Choice */

/** @type {Record<string, new (buffer: ArrayBuffer) => Numbers>} */
const arrayTypes = {
  Uint8: Uint8Array,
  Int8: Int8Array,
  Int32: Int32Array,
  Float32: Float32Array,
  Float64: Float64Array,
};

/** @type {Recording} */
export const recording = JSON.parse(byId("data").textContent ?? "", (_, value) => {
  if (value?.base64 === undefined) return value;
  const bytes = Uint8Array.from(atob(value.base64), (letter) => letter.charCodeAt(0));
  return new arrayTypes[value.type](bytes.buffer);
});

/** @type {(dims: Place, at: Place) => number} */
export const offsetOf = (dims, [n, c, y, x]) => ((n * dims[1] + c) * dims[2] + y) * dims[3] + x;

/** @type {(dims: Place, offset: number) => Place} */
export const placeOf = ([, channels, height, width], offset) => [
  Math.floor(offset / (channels * height * width)),
  Math.floor(offset / (height * width)) % channels,
  Math.floor(offset / width) % height,
  offset % width,
];

/** @type {(dims: Place, at: Place) => boolean} */
export const contains = (dims, at) => at.every((index, axis) => index >= 0 && index < dims[axis]);

/** @type {(codes: Codes, filter?: number) => Grid} */
export const gridOf = ({ grids }, filter = 0) => grids[grids.length > 1 ? filter : 0];

/** @type {(codes: Codes) => Field} */
export function realField(codes) {
  const each = codes.codes.length / codes.dims[0];
  const values = Float32Array.from(codes.codes, (code, i) => {
    const { scale, zero } = gridOf(codes, Math.floor(i / each));
    return scale * (code - zero);
  });
  return { dims: codes.dims, values };
}

/**
 * What a pass of a layer gives, if it has that pass.
 * @type {(stage: Stage, pass: Pass) => (SideBySide & {dims: Place}) | null}
 */
export function resultsOf(stage, pass) {
  if (pass === "forward") return { dims: stage.dims, ...stage.output };
  if (!stage.inputGradient) return null;
  if (pass === "input") {
    return { dims: recording.stages[stage.inputs[0]].dims, ...stage.inputGradient };
  }
  if (!stage.product?.backward) return null;
  const { dims } = stage.product.weights;
  const { weightSums, weightUnits, floatWeightGradient, cut } = stage.product.backward;
  const each = weightSums.length / dims[0];
  const int8 = Float32Array.from(weightSums, (sum, i) => sum * weightUnits[Math.floor(i / each)]);
  for (const offset of cut) int8[offset] = 0;
  return { dims, int8, simulated: null, float: floatWeightGradient };
}

/** The offset of the value that is largest in size. @param {Numbers} values */
export function liveliest(values, sizeOf = Math.abs) {
  let best = 0;
  values.forEach((value, i) => {
    if (sizeOf(value) > sizeOf(values[best])) best = i;
  });
  return best;
}

/** How one of `values` is scaled. @type {(scaling: Scaling, values: Numbers, offset: number) => Unit} */
export const unitOf = (scaling, values, offset) =>
  scaling[Math.floor(offset / (values.length / scaling.length))];

/** One of `values` as the table has it, with its column's offset. @type {(scaling: Scaling | null, values: Numbers, offset: number, digits: number) => string} */
export function readingText(scaling, values, offset, digits) {
  const value = rounded(values[offset], digits);
  const added = scaling ? unitOf(scaling, values, offset).offset : 0;
  return added === 0 ? value : rounded(Number(value) + added, 15);
}

/** Which of a rule's texts and rescales an output has. @type {(rule: Rule, at: Place) => number} */
export const variantOf = ({ dims }, [, c, y, x]) =>
  offsetOf(dims, [0, c % dims[1], y % dims[2], x % dims[3]]);
