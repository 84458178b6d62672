// How one sum looks when a classic mistake spoils it.
import { countText } from "../../explain/page/curves.js";
import { html, rounded } from "../../explain/page/dom.js";
import { actionButton } from "./messages.js";

/**
 * As ../wrong_sum.cpp prints them.
 * @typedef {{input: number, weight: number, sum: number, mistaken_input: number, mistaken_sum: number, goes_wrong: boolean}} Term
 * @typedef {{sum: number, accumulator: number, exact: number, formula: string, steps: number, code: number, real: number}} Outcome
 * @typedef {object} WrongSum
 * @property {string} layer
 * @property {number} sample from 0
 * @property {number[]} at
 * @property {Term[]} terms empty if the mistake comes after them
 * @property {number} bias
 * @property {number} factor
 * @property {number} zero_point of the output
 * @property {[lowest: number, highest: number]} codes
 * @property {Outcome} right
 * @property {Outcome} mistaken
 */

/**
 * @param {string} id
 * @param {string[]} headings
 * @param {HTMLElement[]} rows
 */
export function damageTable(id, headings, rows) {
  const head = html("tr", {}, ...headings.map((text) => html("th", { scope: "col" }, text)));
  const table = html("table", { id }, html("thead", {}, head), html("tbody", {}, ...rows));
  return html("div", { class: "damage-table", tabindex: 0 }, table);
}

/**
 * @param {string} name
 * @param {(string | number | Node)[]} cells
 */
export function damageRow(name, cells) {
  const data = cells.map((cell) => html("td", {}, typeof cell === "number" ? `${cell}` : cell));
  return html("tr", {}, html("th", { scope: "row" }, html("bdi", {}, name)), ...data);
}

/** @type {(value: string | number, isWrong: boolean) => string | HTMLElement} */
const markedIf = (value, isWrong) => (isWrong ? html("mark", {}, `${value}`) : `${value}`);

/** @param {Term} term @param {number} place */
function termRow({ input, weight, sum, mistaken_input, mistaken_sum, goes_wrong }, place) {
  const product = html("span", {}, `${input} × ${weight}`);
  if (mistaken_input !== input)
    product.append("\n", markedIf(`${mistaken_input} × ${weight}`, true));
  return damageRow(`${place + 1}`, [product, sum, markedIf(mistaken_sum, goes_wrong)]);
}

/** The first terms that go wrong, the term before each, and the last term. @param {Term[]} terms */
function termsInShort(terms) {
  const wrong = [...terms.keys()].filter((place) => terms[place].goes_wrong).slice(0, 3);
  const places = new Set([...wrong.flatMap((place) => [place - 1, place]), terms.length - 1]);
  places.delete(-1);
  return [...places].flatMap((place) => [
    ...(place === 0 || places.has(place - 1) ? [] : [damageRow("⋮", ["", "", ""])]),
    termRow(terms[place], place),
  ]);
}

/** @param {Term[]} terms */
function termsView(terms) {
  const wrong = terms.filter((term) => term.goes_wrong);
  const count = `${countText(wrong.length)} of its ${countText(terms.length)} terms`;
  const [first] = wrong;
  const unwrapped =
    (terms[terms.indexOf(first) - 1]?.mistaken_sum ?? 0) + first.input * first.weight;
  const story =
    first.mistaken_input !== first.input
      ? `The padding is read by ${count}. There the input should be 0, but the byte 0 minus the zero point is ${first.mistaken_input}.`
      : `At term ${terms.indexOf(first) + 1} the sum reaches ${unwrapped}. That does not fit into 16 bits, so it wraps around to ${first.mistaken_sum}.${wrong.length > 1 ? ` It overflows at ${count}.` : ""}`;

  const headings = ["term", "input × weight", "right sum", "with the mistake"];
  const table = damageTable("wrong-terms", headings, termsInShort(terms));
  const showAll = actionButton(`Show all ${countText(terms.length)} terms`, () => {
    const all = damageTable("wrong-terms", headings, []);
    for (const [place, term] of terms.entries())
      all.querySelector("tbody")?.append(termRow(term, place));
    table.replaceWith(all);
    showAll.remove();
    all.focus();
  });
  const hint = html("small", {}, "Each factor is a code minus its zero point.");
  return [html("p", {}, story), table, html("div", { class: "buttons" }, showAll, hint)];
}

/** @param {WrongSum} sum */
function shiftsView({ right, mistaken }) {
  /** @type {(name: string, outcome: Outcome) => HTMLElement} */
  const line = (name, { formula, steps }) =>
    html("p", {}, name, html("code", {}, `${formula} = `, markedIf(steps, steps !== right.steps)));
  const lines = [line("With the half: ", right), line("Without it: ", mistaken)];
  const sign = html("small", {}, "± is the sign of the product: TensorFlow Lite rounds twice.");
  return right.formula.includes("±") ? [...lines, sign] : lines;
}

/** @param {WrongSum} sum */
function stepsView({ bias, factor, zero_point, codes, right, mistaken }) {
  /** @type {[string, (outcome: Outcome) => string | number][]} */
  const stages = [
    ["sum of the products", ({ sum }) => sum],
    [`plus the bias ${bias}`, ({ accumulator }) => accumulator],
    [`times the factor ${rounded(factor, 6)}`, ({ exact }) => exact.toFixed(3)],
    ["as a whole number", ({ steps }) => steps],
    [
      `code: plus the zero point ${zero_point}, kept within ${codes.join(" to ")}`,
      ({ code }) => code,
    ],
    ["which stands for", ({ real }) => rounded(real)],
  ];
  const rows = stages.map(([name, of]) =>
    damageRow(name, [of(right), markedIf(of(mistaken), of(mistaken) !== of(right))]),
  );
  return damageTable("wrong-steps", ["step", "right", "with the mistake"], rows);
}

/**
 * @param {WrongSum} sum
 * @param {string} sample its name
 */
export function wrongSumView(sum, sample) {
  const { layer, at, terms } = sum;
  const place = html("bdi", {}, `${layer} at channel ${at[0]}, row ${at[1]}, column ${at[2]}`);
  const about = ["This is the output of ", place, ", for ", html("bdi", {}, sample), "."];
  if (terms.length > 0) about.push(" It is the worst one in the first layer that goes wrong.");
  return [
    html("h3", {}, "One sum that goes wrong"),
    html("p", { id: "wrong-place" }, ...about),
    ...(terms.length > 0 ? termsView(terms) : shiftsView(sum)),
    stepsView(sum),
  ];
}
