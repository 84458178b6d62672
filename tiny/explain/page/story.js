// How the chosen number came about: what was read, each term, and the steps from the sum on.
import {
  contains,
  gridOf,
  offsetOf,
  placeOf,
  readingText,
  realField,
  recording,
  resultsOf,
  unitOf,
  variantOf,
} from "./data.js";
import { rounded } from "./dom.js";
import { quantizing, rescaling, updating } from "./endings.js";
import { factorsOf, filterOf, sourcesOf } from "./sums.js";

/** @import {Backward, Choice, Codes, Field, Place, Product, Rule, SideBySide, Stage} from "./data.js" */
/** @import {Rounding, Step} from "./endings.js" */

/**
 * @typedef {object} Origin
 * @property {string} role
 * @property {Codes | null} codes
 * @property {number | null} owner the layer whose outputs it lies as; null for weights
 * @property {Omit<Choice, "offset"> | null} from what made it, if one pass of one layer did
 */
/** @typedef {Field & Origin} Operand */
/** @typedef {{operand: number, at: Place, code: number, zero: number, real: number, padding: boolean}} Reading */
/** @typedef {{readings: Reading[], multiplier: number, product: number, sum: number}} Term two readings, or one */

/** @type {(stage: Stage, i: number) => Operand} */
function inputOperand(stage, i) {
  const owner = stage.inputs[i];
  const source = recording.stages[owner];
  const codes = stage.operands[i] ?? null;
  const field = codes ? realField(codes) : { dims: source.dims, values: source.output.int8 };
  return { role: "input", codes, ...field, owner, from: { stage: owner, pass: "forward" } };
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
  return { role: "gradient", codes, dims: stage.dims, values, owner: own, from };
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
  /** Whether the page's own numbers are the kernel's. Null if it works none out. @type {boolean | null} */
  agrees = null;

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
    /** @type {(unit: import("./data.js").Unit) => string} */
    const piece = ({ isBent }) => (isBent ? ", on this value's piece of the bent map" : "");
    if (inputScaling && this.stage === stages[0]) {
      const unit = unitOf(inputScaling, input, offset);
      const { mean, deviation } = unit;
      const value = rounded(input[offset], 7);
      const sum = `(${value} - mean ${rounded(mean, 7)}) / deviation ${rounded(deviation)}`;
      const scaled = rounded((input[offset] - mean) / deviation);
      this.ending.unshift(["Scale it", `${sum} = ${scaled}${piece(unit)}`]);
      if (unit.offset === 0) return;
      const difference = `${readingText(inputScaling, input, offset, 7)} - ${unit.offset} = ${value}`;
      this.ending.unshift(["Subtract the offset", difference]);
    } else if (outputScaling && this.stage === stages.at(-1)) {
      const unit = unitOf(outputScaling, output, offset);
      const value = rounded(output[offset], 7);
      const sum = `${rounded(this.results.int8[offset])} × deviation ${rounded(unit.deviation)} + mean ${rounded(unit.mean, 7)}`;
      this.ending.push(["In your units", `${sum} = ${value}${piece(unit)}`]);
      if (unit.offset === 0) return;
      const total = `${value} + ${unit.offset} = ${readingText(outputScaling, output, offset, 7)}`;
      this.ending.push(["Add the offset", total]);
    }
  }

  get steps() {
    return this.terms.length + this.ending.length;
  }

  /** Whether the terms are added up, and not merely read. */
  get isSum() {
    const { product, rule } = this.stage;
    const addsCodes = this.choice.pass === "forward" && Boolean(rule?.multipliers.length);
    return this.terms.length > 0 && (product !== null || addsCodes);
  }

  get noun() {
    return this.isSum ? "term" : "value";
  }

  /** The term that a step shows: after the last, the one that mattered most. @param {number} step */
  termAt(step) {
    if (step < this.terms.length) return step;
    const weights = this.terms.map((term) =>
      this.isSum ? Math.abs(term.product) : term.readings[0].real,
    );
    return weights.reduce((best, weight, i) => (weight > weights[best] ? i : best), 0);
  }

  /** The value that a step's term reads. @type {(step: number) => Choice | null} */
  originAt(step) {
    const reading = this.terms[this.termAt(step)]?.readings[0];
    if (!reading || reading.padding) return null;
    const { from, dims } = this.operands[reading.operand];
    return from && { ...from, offset: offsetOf(dims, reading.at) };
  }

  /** The place of the weight in a step's term. @param {number} step */
  weightAt(step) {
    if (this.operands[1]?.role !== "weight") return null;
    return this.terms[this.termAt(step)]?.readings[1].at ?? null;
  }

  /** That weight's gradient. @type {(step: number) => Choice | null} */
  updateAt(step) {
    const at = this.weightAt(step);
    if (!at || !this.stage.product?.backward) return null;
    return {
      stage: this.choice.stage,
      pass: "weight",
      offset: offsetOf(this.operands[1].dims, at),
    };
  }

  /** @type {(own: number, fromKernel: number) => void} */
  check(own, fromKernel) {
    this.agrees = this.agrees !== false && own === fromKernel;
  }

  /** @type {(rounding: Rounding, kernelCodes: ArrayLike<number>) => void} */
  finishWith({ steps, code }, kernelCodes) {
    this.ending.push(...steps);
    this.check(code, kernelCodes[this.choice.offset]);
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
      return {
        role,
        codes: product.weights,
        ...realField(product.weights),
        owner: null,
        from: null,
      };
    });
    let sum = 0;
    this.terms = places.map((pair) => {
      const [a, b] = pair.map((at, operand) => this.read(operand, at));
      const term = (a.code - a.zero) * (b.code - b.zero) + 0; // never -0
      sum += term;
      return { readings: [a, b], multiplier: 1, product: term, sum };
    });
    this.check(sum, fromKernel[this.choice.offset]);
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
    const { codes } = this.stage;
    this.ending.push(["Multiplier", `${units} / output scale ${rounded(gridOf(codes).scale)}`]);
    this.finishWith(rescaling(accumulator, product.rescales[filter], this.stage), codes.codes);
    this.ending.push(this.result());
  }

  /** @type {(product: Product, backward: Backward) => void} */
  finishGradient(product, backward) {
    const { pass, offset } = this.choice;
    const sum = this.addUp(product, pass === "input" ? backward.inputSums : backward.weightSums);
    const [input, gradient] = [this.stage.operands[0], backward.gradient].map(
      (it) => gridOf(it).scale,
    );
    const weight = gridOf(product.weights, this.at[0]).scale;
    const scales = `input scale ${rounded(input)} × gradient scale ${rounded(gradient)} / weight scale ${rounded(weight)}`;
    const unit = pass === "input" ? gradient : backward.weightUnits[this.at[0]];
    const origin =
      pass === "input" ? "the gradient's scale (which holds the weights' too)" : scales;
    this.ending.push(
      ["One unit", `${origin} = ${rounded(unit)}`],
      ["Gradient", `${sum} × ${rounded(unit)} = ${rounded(sum * unit)}`],
    );
    if (pass === "input") return;
    if (backward.cut.includes(offset)) {
      this.ending.push(["Masked", "the connection table leaves this weight out, so it stays 0"]);
      return;
    }
    this.finishWith(updating(product, backward, this.at[0], offset, sum * unit), backward.updated);
  }

  applyRule() {
    const { stage, at } = this;
    let sources;
    if (this.choice.stage === 0) {
      const { dims } = stage;
      const values = recording.input;
      this.operands = [{ role: "sample", codes: null, dims, values, owner: 0, from: null }];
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
    const rule = /** @type {Rule} */ (stage.rule);
    const isForward = this.choice.pass === "forward";
    let sum = 0;
    this.terms = sources.map((source) => {
      const reading = this.read(source.operand, source.at);
      const multiplier = (isForward && rule.multipliers[source.operand]) || 0;
      const product = multiplier ? multiplier * (reading.code - reading.zero) : 0;
      sum += product;
      return { readings: [reading], multiplier, product, sum };
    });
    this.ending = [["Rule", isForward ? rule.forward[variantOf(rule, at)] : rule.backward]];
    if (isForward && stage.codes) this.workOutRule(rule, stage.codes, sum);
    this.ending.push(this.result());
  }

  /** With this value's own numbers, as far as its code. @type {(rule: Rule, codes: Codes, sum: number) => void} */
  workOutRule(rule, codes, sum) {
    const { stage, at, choice } = this;
    if (rule.sums) {
      const { name, values, rescales, zero } = rule.sums;
      const value = values[choice.offset];
      if (this.isSum) this.check(sum, value);
      else this.ending.push(["Here", `${name} = ${value}`]);
      this.finishWith(rescaling(value, rescales[variantOf(rule, at)], stage, zero), codes.codes);
    } else if (rule.unrounded) {
      const [real, code] = [rule.unrounded[choice.offset], codes.codes[choice.offset]];
      const input = this.terms[0]?.readings[0].real ?? real;
      if (choice.stage > 0 && input !== real) {
        this.ending.push([
          "Here",
          `input ${rounded(input, 6)} gives the real value ${rounded(real, 7)}`,
        ]);
      }
      this.finishWith(quantizing(real, gridOf(codes), stage.hasRelu, code), codes.codes);
    }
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
