// How the chosen number came about: what was read, each term, and the steps from the sum on.
import {
  contains,
  gridOf,
  offsetOf,
  placeOf,
  realField,
  recording,
  resultsOf,
  unitOf,
} from "./data.js";
import { rounded } from "./dom.js";
import { factorsOf, filterOf, sourcesOf } from "./sums.js";

/** @import {Backward, Choice, Codes, Field, Place, Product, Rule, SideBySide, Stage} from "./data.js" */
/** @typedef {Field & {role: string, codes: Codes | null, from: Omit<Choice, "offset"> | null}} Operand */
/** @typedef {{operand: number, at: Place, code: number, zero: number, real: number, padding: boolean}} Reading */
/** @typedef {{readings: Reading[], product: number, sum: number}} Term two readings, or one */
/** @typedef {[name: string, text: string]} Step */

/** @type {(stage: Stage, i: number) => Operand} */
function inputOperand(stage, i) {
  const source = recording.stages[stage.inputs[i]];
  const codes = stage.operands[i] ?? null;
  const field = codes ? realField(codes) : { dims: source.dims, values: source.output.int8 };
  return { role: "input", codes, ...field, from: { stage: stage.inputs[i], pass: "forward" } };
}

/** @type {(stage: Stage) => Operand} */
function gradientOperand(stage) {
  // Only a layer's first input has its share recorded, and several shares are added up.
  const own = recording.stages.indexOf(stage);
  const readers = recording.stages.flatMap((other, index) =>
    other.inputGradient ? other.inputs.filter((input) => input === own).map(() => index) : [],
  );
  const isOneShare = readers.length === 1 && recording.stages[readers[0]].inputs[0] === own;
  const { product } = stage;
  const codes = product?.backward?.gradient ?? null;
  const values =
    product && codes
      ? realField(codes).values.map(
          (it, i) => it / gridOf(product.weights, filterOf(product, i)).scale,
        )
      : (stage.gradient ?? new Float32Array());
  const from = isOneShare ? { stage: readers[0], pass: /** @type {const} */ ("input") } : null;
  return { role: "gradient", codes, dims: stage.dims, values, from };
}

/** @param {number} number */
const plus = (number) => `${number < 0 ? "-" : "+"} ${Math.abs(number)}`;

export class Story {
  /** @type {Operand[]} */
  operands = [];
  /** @type {Term[]} */
  terms = [];
  /** @type {Step[]} */
  ending = [];
  /** Whether the page's own numbers are the kernel's. */
  agrees = true;

  /** @param {Choice} choice */
  constructor(choice) {
    this.choice = choice;
    this.stage = recording.stages[choice.stage];
    this.results = /** @type {SideBySide & {dims: Place}} */ (resultsOf(this.stage, choice.pass));
    this.at = placeOf(this.results.dims, choice.offset);
    const { product } = this.stage;
    if (!product) {
      this.applyRule();
    } else if (choice.pass === "forward") {
      this.finishOutput(product, this.addUp(product, product.sums));
    } else if (product.backward) {
      this.finishGradient(product, product.backward);
    }
    if (choice.pass === "forward") this.addUserUnits();
  }

  /** At the two ends of a model that scales its values. */
  addUserUnits() {
    const { input, output, inputScaling, outputScaling, stages } = recording;
    const { offset } = this.choice;
    if (inputScaling && this.stage === stages[0]) {
      const [mean, deviation] = unitOf(inputScaling, input, offset);
      const sum = `(${rounded(input[offset], 7)} - mean ${rounded(mean, 7)}) / deviation ${rounded(deviation)}`;
      this.ending.unshift(["Scale it", `${sum} = ${rounded((input[offset] - mean) / deviation)}`]);
    } else if (outputScaling && this.stage === stages.at(-1)) {
      const [mean, deviation] = unitOf(outputScaling, output, offset);
      const sum = `${rounded(this.results.int8[offset])} × deviation ${rounded(deviation)} + mean ${rounded(mean, 7)}`;
      this.ending.push(["In your units", `${sum} = ${rounded(output[offset], 7)}`]);
    }
  }

  get steps() {
    return this.terms.length + this.ending.length;
  }

  /** The term that a step shows: after the last, the one that mattered most. @param {number} step */
  termAt(step) {
    if (step < this.terms.length) return step;
    const weights = this.terms.map((term) =>
      this.stage.product ? Math.abs(term.product) : term.readings[0].real,
    );
    return weights.reduce((best, weight, i) => (weight > weights[best] ? i : best), 0);
  }

  /** @type {(operand: number, at: Place) => Reading} */
  read(operand, at) {
    const { codes, dims, values } = this.operands[operand];
    const zero = codes ? gridOf(codes, at[0]).zero : 0;
    if (!contains(dims, at)) return { operand, at, code: zero, zero, real: 0, padding: true };
    const offset = offsetOf(dims, at);
    const code = codes ? codes.codes[offset] : NaN;
    return { operand, at, code, zero, real: values[offset], padding: false };
  }

  /** @type {(product: Product, fromKernel: ArrayLike<number>) => number} */
  addUp(product, fromKernel) {
    const { roles, places } = factorsOf(this.stage, product, this.choice.pass, this.at);
    this.operands = roles.map((role) => {
      if (role === "input") return inputOperand(this.stage, 0);
      if (role === "gradient") return gradientOperand(this.stage);
      return { role, codes: product.weights, ...realField(product.weights), from: null };
    });
    let sum = 0;
    this.terms = places.map((pair) => {
      const [a, b] = pair.map((at, operand) => this.read(operand, at));
      const term = (a.code - a.zero) * (b.code - b.zero) + 0; // never -0
      sum += term;
      return { readings: [a, b], product: term, sum };
    });
    this.agrees = sum === fromKernel[this.choice.offset];
    return sum;
  }

  /** @type {(product: Product, sum: number) => void} */
  finishOutput(product, sum) {
    const filter = filterOf(product, this.choice.offset);
    const accumulator = sum + product.bias[filter];
    const scales = [gridOf(this.stage.operands[0]).scale, gridOf(product.weights, filter).scale];
    const units = `input scale ${rounded(scales[0])} × weight scale ${rounded(scales[1])}`;
    this.ending.push(["Add the bias", `${sum} ${plus(product.bias[filter])} = ${accumulator}`]);
    if (!product.rescales || !this.stage.codes) {
      const real = rounded(accumulator * scales[0] * scales[1]);
      this.ending.push(["To a real value", `${accumulator} × ${units} = ${real}`], this.result());
      return;
    }
    const [multiplier, shift] = product.rescales[filter];
    const { scale, zero, min, max } = gridOf(this.stage.codes);
    const half = 1n << BigInt(shift - 1);
    const steps = Number((BigInt(accumulator) * BigInt(multiplier) + half) >> BigInt(shift));
    const code = Math.min(Math.max(zero + steps, min), max);
    this.agrees &&= code === this.stage.codes.codes[this.choice.offset];
    const factor = multiplier / 2 ** shift;
    const why = code === zero && this.stage.fused ? "this is the ReLU" : "it is clipped";
    const clamp = code === zero + steps ? "within" : "outside";
    this.ending.push(
      ["Multiplier", `${units} / output scale ${rounded(scale)}`],
      ["Rescale", `${accumulator} × ${rounded(factor, 6)} = ${(accumulator * factor).toFixed(3)}`],
      ["In integers", `(${accumulator} × ${multiplier} + 2^${shift - 1}) >> ${shift} = ${steps}`],
      [
        "Zero point, clamp",
        `${steps} + ${zero} = ${steps + zero}, ${clamp} ${min} to ${max}` +
          (clamp === "within" ? "" : `, so ${code}: ${why}`),
      ],
      this.result(),
    );
  }

  /** @type {(product: Product, backward: Backward) => void} */
  finishGradient(product, backward) {
    const { pass, offset } = this.choice;
    const sum = this.addUp(product, pass === "input" ? backward.inputSums : backward.weightSums);
    const [unit, origin] =
      pass === "input"
        ? [gridOf(backward.gradient).scale, "the gradient's scale, which holds the weights' too"]
        : [backward.weightUnits[this.at[0]], "input scale × gradient scale / weight scale"];
    this.ending.push(
      ["One unit", `${rounded(unit)}: ${origin}`],
      ["Result", `${sum} × ${rounded(unit)} = ${rounded(sum * unit)}`],
    );
    if (pass === "input") return;
    if (backward.cut.includes(offset)) {
      this.ending.push(["Masked", "the connection table leaves this weight out, so it stays 0"]);
      return;
    }
    const { scale, zero } = gridOf(product.weights, this.at[0]);
    const rate = recording.learningRate;
    const [before, after] = [backward.master[offset], backward.master[offset] - rate * sum * unit];
    const [was, is] = [product.weights.codes[offset], backward.updated[offset]];
    const positions = [before, after].map((weight) => (weight / scale + zero).toFixed(4));
    let memory = sum === 0 ? "" : "; the step is too small even for float";
    if (Math.fround(after) !== before) memory = "; only the float master weight remembers the step";
    this.ending.push(
      ["Update", `${rounded(before, 9)} - rate ${rate} × gradient = ${rounded(after, 9)}`],
      ["In codes", `from ${positions[0]} to ${positions[1]}`],
      ["The weight's code", was === is ? `stays ${was}${memory}` : `moves from ${was} to ${is}`],
    );
  }

  applyRule() {
    const { stage, at } = this;
    let sources;
    if (this.choice.stage === 0) {
      const { dims } = stage;
      this.operands = [{ role: "sample", codes: null, dims, values: recording.input, from: null }];
      sources = [{ operand: 0, at }];
    } else if (this.choice.pass === "forward") {
      this.operands = stage.inputs.map((_, i) => inputOperand(stage, i));
      sources = sourcesOf(stage, at);
    } else {
      this.operands = [gradientOperand(stage)];
      sources = Array.from(stage.output.int8, (_, offset) => placeOf(stage.dims, offset))
        .filter((output) => sourcesOf(stage, output).some((it) => this.isChosen(it)))
        .map((output) => ({ operand: 0, at: output }));
    }
    this.terms = sources.map((it) => ({
      readings: [this.read(it.operand, it.at)],
      product: 0,
      sum: 0,
    }));
    const { forward, dims, backward } = /** @type {Rule} */ (stage.rule);
    const place = /** @type {Place} */ (at.map((index, axis) => index % dims[axis]));
    const rule = this.choice.pass === "forward" ? forward[offsetOf(dims, place)] : backward;
    this.ending = [["Rule", rule], this.result()];
  }

  /** @param {{operand: number, at: Place}} source */
  isChosen({ operand, at }) {
    return operand === 0 && offsetOf(this.results.dims, at) === this.choice.offset;
  }

  /** @returns {Step} */
  result() {
    const { pass, offset } = this.choice;
    const real = rounded(this.results.int8[offset]);
    const codes = pass === "forward" ? this.stage.codes : null;
    return ["Result", codes ? `code ${codes.codes[offset]}, which stands for ${real}` : real];
  }
}
