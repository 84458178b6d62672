// The recording that explore.cpp wrote into the page. Arrays are in N, C, H, W order.
import { byId, rounded } from "./dom.js";

/** @typedef {Uint8Array | Int8Array | Int32Array | Float32Array | Float64Array} Numbers */
/** @typedef {[n: number, c: number, y: number, x: number]} Place also used for sizes */
/** @typedef {{scale: number, zero: number, min: number, max: number}} Grid */
/** @typedef {{dims: Place, grids: Grid[], codes: Numbers}} Codes one grid, or one for each filter */
/** @typedef {{dims: Place, values: Numbers}} Field */
/** @typedef {"forward" | "input" | "weight"} Pass */

// The next six types are explained in working.h and formula.h. A formula is given as its number
// in `recording.formulas`.
/** @typedef {[operation: string, ...arguments: any[]]} Formula */
/** @typedef {{name: string, texts: string[], values: number[], which: number}} Sentence */
/** @typedef {{loops: {count: number, step: Place}[], first: Place, dims: Place, operand: number}} Route */
/** @typedef {{results: Route, factors: Route[], multiplier: number}} LoopNest */
/** @typedef {{about: Sentence, columns: {heading: string, cells: number}[], operand: number, offsets: number, listsSteps: boolean}} WorkTable */

/**
 * @typedef {object} Operand
 * @property {string} role
 * @property {Place} dims
 * @property {Numbers | null} values weights have only their codes
 * @property {Codes | null} codes
 * @property {number | null} owner the layer whose outputs have the same places; null for weights
 * @property {Omit<Choice, "offset"> | null} from what made it, if one pass of one layer did
 */

/**
 * @typedef {object} Sheet the results of one pass of one layer, and their working
 * @property {Place} dims
 * @property {Numbers} int8
 * @property {Numbers | null} simulated
 * @property {Numbers | null} float
 * @property {Operand[]} operands
 * @property {LoopNest[]} nests
 * @property {boolean} multiplies
 * @property {boolean} isTurned
 * @property {WorkTable[]} tables
 * @property {WorkTable["columns"]} shares
 * @property {number | null} key
 * @property {Sentence[]} steps
 * @property {number | null} agrees
 * @property {number | null} unrounded
 */

/**
 * @typedef {object} Stage
 * @property {string} name
 * @property {string} title
 * @property {string} kind
 * @property {{top: number | null, isUnnamed: boolean} | null} relu a ReLU6 has a top
 * @property {boolean} keepsNames whether its outputs have the names of its inputs
 * @property {Numbers | null} origins for each output: 0 if it was measured, and more if it was filled in
 * @property {number[]} inputs
 * @property {Place} dims
 * @property {Codes | null} codes
 * @property {Codes | null} weights
 * @property {Field | null} maps an attention layer's weights: 1 x heads x queries x keys
 * @property {{forward: Sheet, input?: Sheet, weight?: Sheet}} passes
 */

/**
 * @typedef {object} Aim the backward pass for one label, or for the target
 * @property {number | null} label
 * @property {string | null} name of the label's class
 * @property {number} loss
 * @property {{input?: Sheet, weight?: Sheet}[]} passes for each stage
 */

/**
 * @typedef {object} Outcome `answer` is a classifier's class, or a text model's next token
 * @property {number} [classes] how many a classifier has
 * @property {string} [answer]
 * @property {number} [probability]
 * @property {number[]} [probabilities] one for each output
 */

/**
 * @typedef {object} SoundAxes value v of frame f is at f * frameStep + v * valueStep in the input
 * @property {string} about
 * @property {number[]} seconds the middle of each frame
 * @property {number} frameSeconds from one frame to the next
 * @property {number[] | null} hertz the peak of each mel band; null for MFCC
 * @property {number} values in a frame
 * @property {number} frameStep
 * @property {number} valueStep
 */

/**
 * @typedef {object} Recording
 * @property {SoundAxes | null} sound
 * @property {string} model
 * @property {string} sample
 * @property {Numbers} input in the user's units, as the output is
 * @property {Numbers} output
 * @property {boolean} isScaled whether the model scales its input
 * @property {number[]} inputOffsets one for each value, one for each channel, or none
 * @property {number[]} outputOffsets
 * @property {"classify" | "reconstruct" | "regress" | "generate" | "segment"} task
 * @property {Mask | null} mask
 * @property {string[]} tokens for a text model: the text of each step's token, in quotes
 * @property {number} firstStage the layer to show first
 * @property {string[]} inputNames one for each value, one for each channel, or none
 * @property {string[]} outputNames
 * @property {number[][] | null} colourRanges black and white in each channel of a colour picture
 * @property {Outcome} outcome
 * @property {Aim[]} aims the first is the one that the page was made for
 * @property {Aim} aim the one that `stages` shows now
 * @property {string} whyNoBackward
 * @property {Stage[]} stages
 * @property {Formula[]} formulas
 */

/**
 * @typedef {object} Mask the class of each pixel of the whole picture
 * @property {number} height
 * @property {number} width
 * @property {number[]} picture 1 or 3 channels, from 0 to 255
 * @property {number[]} classes
 * @property {string[]} names
 * @property {number} top the first row of the part that the layers show
 * @property {number} left
 */

/**
 * One number of the recording. In attention, `key` is the step whose score is worked out.
 * @typedef {{stage: number, pass: Pass, offset: number, key?: number}} Choice
 */

/** @type {Record<string, new (buffer: ArrayBuffer) => Numbers>} */
const arrayTypes = {
  Uint8: Uint8Array,
  Int8: Int8Array,
  Int32: Int32Array,
  Float32: Float32Array,
  Float64: Float64Array,
};

/** @param {string} base64 */
const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** @type {Numbers[]} */
const arrays = [];

/** One of the forms of page_arrays.h. @type {(form: {type: string, base64: string, all: number, at?: string, usual: number, factors?: number[]}) => Numbers} */
function decoded({ type, base64, all, at, usual, factors }) {
  if (factors) {
    const [rows, columns, scales] = factors.map((number) => arrays[number]);
    return new Float32Array(rows.length * columns.length).map((_, i) => {
      const o = Math.floor(i / columns.length);
      return Math.fround(rows[o] * columns[i % columns.length]) * scales[o];
    });
  }
  const written = new arrayTypes[type](bytesOf(base64).buffer);
  if (at === undefined) return written;
  const bits = bytesOf(at);
  let next = 0;
  return new arrayTypes[type](new ArrayBuffer(all * written.BYTES_PER_ELEMENT)).map((_, i) =>
    (bits[i >> 3] >> (i & 7)) & 1 ? written[next++] : usual,
  );
}

/** Undoes changes_to of explore.cpp. @type {(first: any, changes: any) => any} */
function changed(first, changes) {
  if (Array.isArray(changes)) return changes[0];
  const copy = Array.isArray(first) ? [...first] : { ...first };
  for (const key of Object.keys(changes)) copy[key] = changed(first[key], changes[key]);
  return copy;
}

/** Replaces a reference to an array with that array. @param {any} value */
function revived(value) {
  if (!value?.realsOf) return arrays[value?.array] ?? value;
  return new Float32Array(value.realsOf).map((code) => value.scale * (code - value.zero));
}

const {
  arrays: forms,
  aims: [firstAim, ...otherAims],
  ...pageData
} = JSON.parse(byId("data").textContent ?? "");
for (const form of forms) arrays.push(decoded(form));
pageData.aims = [
  firstAim,
  ...otherAims.map((/** @type {any} */ changes) => changed(firstAim, changes)),
];

/** @type {Recording} */
export const recording = JSON.parse(JSON.stringify(pageData), (_, value) => revived(value));

/** Gives the stages the gradients for this aim. @param {Aim} aim */
export function aimAt(aim) {
  recording.aim = aim;
  recording.stages.forEach(({ passes }, i) => Object.assign(passes, aim.passes[i]));
}
aimAt(recording.aims[0]);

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

/** The frame of an input value, and its number in that frame. @type {(sound: SoundAxes, offset: number) => number[]} */
export const featureAt = ({ seconds, values, frameStep, valueStep }, offset) => [
  Math.floor(offset / frameStep) % seconds.length,
  Math.floor(offset / valueStep) % values,
];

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

/** The offset of the largest absolute value. @param {Numbers} values */
export function liveliest(values, sizeOf = Math.abs) {
  let best = 0;
  values.forEach((value, i) => {
    if (sizeOf(value) > sizeOf(values[best])) best = i;
  });
  return best;
}

/**
 * One of `values` as the user's table has it: with the offset of its column added.
 * @type {(offsets: number[], values: Numbers, index: number, digits: number) => string}
 */
export function readingText(offsets, values, index, digits) {
  const value = rounded(values[index], digits);
  const offset = offsets[Math.floor((index * offsets.length) / values.length)];
  return offset ? rounded(Number(value) + offset, 15) : value;
}
