// Evaluates a layer's working for one result, as working.cpp and formula.cpp do for the terminal.
// The loops, the formulas and the sentences all come from the recording.
import { contains, gridOf, offsetOf, placeOf, recording } from "./data.js";

/** @import {Operand, Place, Route, Sentence, Sheet} from "./data.js" */
/** @typedef {{offset: number, sum: number, key?: number, columns?: Map<number, number[]>}} Chosen as ChosenResult in formula.h */
/** @typedef {{operand: number, at: Place, code: number, zero: number, real: number, padding: boolean}} Reading */
/** @typedef {{readings: Reading[], multiplier: number, product: number, sum: number, shares?: number[]}} Term two readings, or one */

/** The root of a double may be off by one for a large number, so it is corrected. @param {bigint} value */
function rootRoundedDown(value) {
  let root = BigInt(Math.floor(Math.sqrt(Number(value)))) + 1n;
  while (root * root > value) --root;
  return Number(root);
}

/** @type {Record<string, (...values: number[]) => number>} */
const operations = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "<": (a, b) => Number(a < b),
  is: (a, b) => Number(a === b),
  if: (condition, yes, no) => (condition ? yes : no),
  float: Math.fround,
  round: (a) => (Math.abs(a % 1) === 0.5 ? 2 * Math.round(a / 2) : Math.round(a)),
  shift: (a, b, addend, shift) => Number((BigInt(a) * BigInt(b) + BigInt(addend)) >> BigInt(shift)),
  root: (a, b, addend) => rootRoundedDown(BigInt(a) * BigInt(b) + BigInt(addend)),
  quotient: (a, b) => Math.trunc(a / b),
};

/** The values of a list or a column. @type {(formula: number, chosen: Chosen) => number[]} */
export function cellsOf(formula, chosen) {
  const [operation, first, cell] = recording.formulas[formula];
  if (operation === "list") return first;
  const known = (chosen.columns ??= new Map());
  if (!known.has(formula)) {
    const length = evaluate(first, chosen);
    known.set(
      formula,
      Array.from({ length }, (_, row) => evaluate(cell, chosen, row)),
    );
  }
  return known.get(formula);
}

/** @type {(formula: number, chosen: Chosen, row?: number) => number} */
export function evaluate(formula, chosen, row = 0) {
  const [operation, ...rest] = recording.formulas[formula];
  if (operation === "constant") return rest[0];
  if (operation === "recorded") return rest[0][Math.floor(chosen.offset / rest[1])];
  if (operation === "sum") return chosen.sum;
  if (operation === "offset") return chosen.offset;
  if (operation === "key") return chosen.key ?? -1;
  if (operation === "row") return row;
  const valueOf = (/** @type {number} */ argument) => evaluate(argument, chosen, row);
  if (operation === "at") return cellsOf(rest[0], chosen)[valueOf(rest[1])];
  if (operation === "largest") return Math.max(...cellsOf(rest[0], chosen));
  if (operation === "total") {
    const [first, count] = rest.slice(1).map(valueOf);
    return cellsOf(rest[0], chosen)
      .slice(first, first + count)
      .reduce((sum, cell) => sum + cell, 0);
  }
  return operations[operation](...rest.map(valueOf));
}

/** Prints a number as C++ does. @type {(gap: string, value: number) => string} */
function filledGap(gap, value) {
  if (gap === "") return value.toFixed(0);
  if (gap === "+") return `${value < 0 ? "-" : "+"} ${Math.abs(value)}`;
  const [digits, offTie] = [parseInt(gap), value * (1 + 2 ** -52)];
  if (gap.endsWith("f")) return offTie.toFixed(digits);
  const short = Number(offTie.toPrecision(digits));
  const [mantissa, exponent] = short.toExponential().split("e");
  const isLong = Number(exponent) < -4 || Number(exponent) >= digits;
  return isLong ? `${mantissa}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}` : `${short}`;
}

/** @type {(sentence: Sentence, chosen: Chosen) => string} */
export const textOf = ({ texts, values, which }, chosen) =>
  values.reduce(
    (text, value) => text.replace(/{(.*?)}/, (_, gap) => filledGap(gap, evaluate(value, chosen))),
    texts[evaluate(which, chosen)],
  );

/** @type {(place: Place, step: Place, times: number) => Place} */
const moved = (place, step, times) =>
  /** @type {Place} */ (place.map((index, axis) => index + step[axis] * times));

/** Where a route is in one visit. @type {(route: Route, visit: number) => Place} */
export function placeAt({ loops, first }, visit) {
  return loops.reduceRight((place, { count, step }) => {
    const turn = visit % count;
    visit = (visit - turn) / count;
    return moved(place, step, turn);
  }, first);
}

/** The numbers of the visits in which a route is at one place. @type {(route: Route, place: Place) => number[]} */
export function visitsTo({ loops, first }, place) {
  let found = [{ visit: 0, distance: moved(place, first, -1) }];
  loops.forEach(({ count, step }, depth) => {
    found = found.flatMap(({ visit, distance }) => {
      let [low, high] = [0, count - 1];
      step.forEach((by, axis) => {
        if (by === 0) return;
        const ends = [distance[axis], distance[axis]];
        for (const inner of loops.slice(depth + 1)) {
          ends[Number(inner.step[axis] > 0)] -= (inner.count - 1) * inner.step[axis];
        }
        low = Math.max(low, Math.ceil(Math.min(ends[0] / by, ends[1] / by)));
        high = Math.min(high, Math.floor(Math.max(ends[0] / by, ends[1] / by)));
      });
      return Array.from({ length: high - low + 1 }, (_, i) => ({
        visit: visit * count + low + i,
        distance: moved(distance, step, -(low + i)),
      }));
    });
  });
  return found.filter(({ distance }) => distance.every((it) => it === 0)).map((it) => it.visit);
}

/** @type {(operands: Operand[], route: Route, visit: number) => Reading} */
export function readingAt(operands, route, visit) {
  const { operand } = route;
  const { codes, dims, values } = operands[operand];
  const at = placeAt(route, visit);
  const { scale, zero } = codes ? gridOf(codes, at[0]) : { scale: 1, zero: 0 };
  if (!contains(route.dims, at)) return { operand, at, code: zero, zero, real: 0, padding: true };
  const offset = offsetOf(route.dims, at);
  const code = codes ? codes.codes[offset] : 0;
  const real = values ? values[offset] : scale * (code - zero);
  return { operand, at: placeOf(dims, offset), code, zero, real, padding: false };
}

/** Each row of a table counts as a term that reads one value. @type {(sheet: Sheet, chosen: Chosen) => Term[]} */
export function rowTermsOf({ operands, tables }, chosen) {
  return tables.flatMap(({ operand, offsets }) =>
    cellsOf(offsets, chosen).map((offset) => {
      const { dims } = operands[operand];
      const route = { loops: [], first: placeOf(dims, offset), dims, operand };
      return { readings: [readingAt(operands, route, 0)], multiplier: 0, product: 0, sum: 0 };
    }),
  );
}

/** Gives each gradient that is read its shares. Returns their sum. @type {(sheet: Sheet, offset: number, terms: Term[]) => number} */
export function addShares({ operands, shares }, offset, terms) {
  let sum = 0;
  for (const term of terms.filter(({ readings }) => readings[0].operand === 0)) {
    const read = offsetOf(operands[0].dims, term.readings[0].at);
    term.shares = shares.map(({ cells }) => evaluate(cells, { offset, sum: 0 }, read));
    sum += term.shares[shares.length - 1];
  }
  return sum;
}

/** @type {(sheet: Sheet, offset: number) => Term[]} */
export function termsOf({ operands, nests, multiplies }, offset) {
  let sum = 0;
  return nests.flatMap(({ results, factors, multiplier }) =>
    visitsTo(results, placeOf(results.dims, offset)).flatMap((visit) => {
      const all = factors.map((route) => readingAt(operands, route, visit));
      const terms = multiplies ? [all] : all.filter((it) => !it.padding).map((it) => [it]);
      return terms.map((readings) => {
        const product = readings.reduce(
          (before, { code, zero }) => before * (code - zero),
          multiplier,
        );
        return { readings, multiplier, product, sum: (sum += product) };
      });
    }),
  );
}
