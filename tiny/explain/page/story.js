// How the chosen number came about: what was read, each term, and the steps from the sum on.
import { contains, offsetOf, placeOf, recording } from "./data.js";
import {
  addShares,
  cellsOf,
  evaluate,
  placeAt,
  readingAt,
  rowTermsOf,
  termsOf,
  textOf,
  visitsTo,
} from "./working.js";

/** @import {Choice, Place, Sheet, Stage} from "./data.js" */

/**
 * The offset of the output to which a weight adds most. Null if the weight is used in no output.
 * @type {(stage: Stage, weight: Place) => number | null}
 */
export function busiestUseOf({ passes }, weight) {
  const { operands, nests } = passes.forward;
  const { results, factors } = nests[0];
  let best = null;
  let most = -1;
  for (const visit of visitsTo(factors[1], weight)) {
    const at = placeAt(results, visit);
    const size = Math.abs(readingAt(operands, factors[0], visit).real);
    if (contains(results.dims, at) && size > most)
      [best, most] = [offsetOf(results.dims, at), size];
  }
  return best;
}

export class Story {
  /** @param {Choice} choice */
  constructor(choice) {
    this.choice = choice;
    this.stage = recording.stages[choice.stage];
    this.results = /** @type {Sheet} */ (this.stage.passes[choice.pass]);
    const { dims, operands, steps, agrees, tables, shares, key } = this.results;
    this.at = placeOf(dims, choice.offset);
    this.operands = operands;
    this.terms = termsOf(this.results, choice.offset);
    const chosen = { offset: choice.offset, sum: this.terms.at(-1)?.sum ?? 0, key: choice.key };
    if (shares.length > 0) chosen.sum = addShares(this.results, choice.offset, this.terms);
    if (tables.length > 0) this.terms = rowTermsOf(this.results, chosen);
    this.tables = tables.map(({ about, columns, listsSteps }) => ({
      title: about.name,
      text: textOf(about, chosen),
      headings: columns.map(({ heading }) => heading),
      columns: columns.map(({ cells }) => cellsOf(cells, chosen)),
      listsSteps,
    }));
    /** In attention: the step whose score the tables work out. */
    this.key = key === null ? null : evaluate(key, chosen);
    const said = steps.map((step) => ({ name: step.name, text: textOf(step, chosen) }));
    this.ending = said.filter(({ name, text }) => text && name !== "check");
    /** What the comparison with the kernel found, if the page works a number out. */
    this.check = said.find(({ name }) => name === "check")?.text ?? "";
    this.agrees = agrees === null || evaluate(agrees, chosen) === 1;
  }

  get steps() {
    return this.terms.length + this.ending.length;
  }

  /** Whether the terms are added up, and not merely read. */
  get isSum() {
    return Boolean(this.terms[0]?.multiplier);
  }

  get noun() {
    if (this.tables.length > 0) return "row";
    return this.isSum ? "term" : "value";
  }

  /** The term that a step shows. After the last term, it is the largest one. @param {number} step */
  termAt(step) {
    if (step < this.terms.length) return step;
    const weights = this.terms.map(({ readings, product, shares }) => {
      if (this.results.shares.length > 0) return shares ? Math.abs(shares[shares.length - 1]) : -1;
      return this.isSum ? Math.abs(product) : readings[0].real;
    });
    // Of several tables, only the last one makes the result.
    const first = weights.length - (this.tables.at(-1)?.columns[0].length ?? weights.length);
    return weights.reduce(
      (best, weight, i) => (i > first && weight > weights[best] ? i : best),
      first,
    );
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

  /** The gradient of the weight in a step's term. @type {(step: number) => Choice | null} */
  updateAt(step) {
    const at = this.weightAt(step);
    if (!at || !this.stage.passes.weight) return null;
    return {
      stage: this.choice.stage,
      pass: "weight",
      offset: offsetOf(this.operands[1].dims, at),
    };
  }
}
