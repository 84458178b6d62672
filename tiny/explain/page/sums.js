// Which values meet in one result. The page is too small to hold every term, so it walks the windows
// of kernels/reference/convolution.h again, and story.js checks each sum against the kernel's.
import { contains, gridOf, offsetOf, placeOf, recording } from "./data.js";

/** @import {Pass, Place, Product, Stage, Walk, Window} from "./data.js" */
/** @typedef {Generator<[Place, Place]>} Pairs */

/** @type {(window: Window, axis: number, output: number, tap: number) => number} */
const under = ({ stride, padding, dilation }, axis, output, tap) =>
  output * stride[axis] - padding[axis] + tap * dilation[axis];

/** @param {[number, number]} size */
function* cells([height, width]) {
  for (let y = 0; y < height; ++y) for (let x = 0; x < width; ++x) yield [y, x];
}

/** @param {Product} conv */
function grouping(conv) {
  const [inputs, outputs] = [conv.input[1] / conv.groups, conv.output[1] / conv.groups];
  /** @type {(group: number, o: number, i: number, ky: number, kx: number) => Place} */
  const weight = (group, o, i, ky, kx) =>
    conv.transposed ? [group * inputs + i, o, ky, kx] : [group * outputs + o, i, ky, kx];
  return { inputs, outputs, weight };
}

/** @type {(conv: Product, at: Place) => Pairs} */
function* outputPairs(conv, [n, c, y, x]) {
  const { inputs, outputs, weight } = grouping(conv);
  const group = Math.floor(c / outputs);
  for (let i = 0; i < inputs; ++i) {
    for (const [ky, kx] of cells(conv.window.kernel)) {
      const [row, column] = [under(conv.window, 0, y, ky), under(conv.window, 1, x, kx)];
      yield [[n, group * inputs + i, row, column], weight(group, c % outputs, i, ky, kx)];
    }
  }
}

/** @type {(conv: Product, at: Place) => Pairs} */
function* inputGradientPairs(conv, [n, c, y, x]) {
  const { inputs, outputs, weight } = grouping(conv);
  const group = Math.floor(c / inputs);
  for (const [ky, kx] of cells(conv.window.kernel)) {
    const oy = (y - under(conv.window, 0, 0, ky)) / conv.window.stride[0];
    const ox = (x - under(conv.window, 1, 0, kx)) / conv.window.stride[1];
    if (oy % 1 !== 0 || ox % 1 !== 0 || !contains(conv.output, [0, 0, oy, ox])) continue;
    for (let o = 0; o < outputs; ++o) {
      yield [[n, group * outputs + o, oy, ox], weight(group, o, c % inputs, ky, kx)];
    }
  }
}

/** @type {(conv: Product, at: Place) => Pairs} */
function* weightGradientPairs(conv, [filter, c, ky, kx]) {
  const [filters, channels] = conv.weights.dims;
  const other = Math.floor(filter / (filters / conv.groups)) * channels + c;
  const [o, i] = conv.transposed ? [other, filter] : [filter, other];
  for (let n = 0; n < conv.rows; ++n) {
    for (const [y, x] of cells([conv.output[2], conv.output[3]])) {
      yield [
        [n, i, under(conv.window, 0, y, ky), under(conv.window, 1, x, kx)],
        [n, o, y, x],
      ];
    }
  }
}

/**
 * The same value's place in another shape, for a layer whose kernel sees rows.
 * @type {(at: Place, from: Place, to: Place) => Place}
 */
const moved = (at, from, to) => (`${from}` === `${to}` ? at : placeOf(to, offsetOf(from, at)));

/**
 * The places of each term's two factors, and what those are.
 * @param {Stage} stage
 * @param {Product} conv
 * @param {Pass} pass
 * @param {Place} at
 */
export function factorsOf(stage, conv, pass, at) {
  const [before, after] = conv.transposed ? [conv.output, conv.input] : [conv.input, conv.output];
  /** @type {Record<string, [kernel: Place, layer: Place]>} */
  const shapes = {
    input: [before, stage.operands[0].dims],
    gradient: [after, stage.dims],
    weight: [conv.weights.dims, conv.weights.dims],
  };
  let roles, pairs;
  if (pass === "weight") {
    roles = conv.transposed ? ["gradient", "input"] : ["input", "gradient"];
    pairs = weightGradientPairs(conv, at);
  } else {
    const [kernel, layer] = pass === "forward" ? shapes.gradient : shapes.input;
    const walk = (pass === "forward") === conv.transposed ? inputGradientPairs : outputPairs;
    roles = [pass === "forward" ? "input" : "gradient", "weight"];
    pairs = walk(conv, moved(at, layer, kernel));
  }
  const places = Array.from(pairs, (pair) => pair.map((it, i) => moved(it, ...shapes[roles[i]])));
  return { roles, places };
}

/**
 * The offset of the output to which a weight adds most. Null if it has a part in none.
 * @param {Stage} stage
 * @param {Place} weight
 */
export function busiestUseOf(stage, weight) {
  const { roles, places } = factorsOf(
    stage,
    /** @type {Product} */ (stage.product),
    "weight",
    weight,
  );
  const [input] = stage.operands;
  let best = null;
  let most = -1;
  for (const pair of places) {
    const [from, to] = roles[0] === "input" ? pair : [pair[1], pair[0]];
    if (!contains(stage.dims, to)) continue;
    const { zero } = gridOf(input);
    const code = contains(input.dims, from) ? input.codes[offsetOf(input.dims, from)] : zero;
    if (Math.abs(code - zero) > most)
      [best, most] = [offsetOf(stage.dims, to), Math.abs(code - zero)];
  }
  return best;
}

/** The filter that makes an output. @type {(conv: Product, offset: number) => number} */
export const filterOf = (conv, offset) =>
  placeOf(conv.transposed ? conv.input : conv.output, offset)[1];

/** The place of one visit of a walk. @type {(walk: Walk, visit: number) => Place} */
export function visitOf({ loops, first }, visit) {
  let place = first;
  for (const { count, step } of [...loops].reverse()) {
    place = /** @type {Place} */ (place.map((it, axis) => it + step[axis] * (visit % count)));
    visit = Math.floor(visit / count);
  }
  return place;
}

/**
 * The inputs that one output of any other layer reads.
 * @param {Stage} stage
 * @param {Place} at
 */
export function sourcesOf(stage, at) {
  return (stage.rule?.reads ?? []).flatMap(({ starts, taps }, operand) => {
    const first = visitOf(starts, offsetOf(stage.dims, at));
    const length = taps.loops.reduce((visits, loop) => visits * loop.count, 1);
    return Array.from({ length }, (_, tap) => visitOf({ ...taps, first }, tap))
      .filter((place) => contains(recording.stages[stage.inputs[operand]].dims, place))
      .map((place) => ({ operand, at: place }));
  });
}
