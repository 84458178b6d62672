// The codes that a story reads, as tables whose cells can be clicked. A long sum is cut into parts,
// and only the part with the current term is shown.
import { gridOf, offsetOf, recording } from "./data.js";
import { extent, figure, html, rounded } from "./dom.js";
import { channelNames, named, placeText, valueNames } from "./names.js";

/** @import {Child} from "./dom.js" */
/** @import {Story} from "./story.js" */
/** @import {Reading, Term} from "./working.js" */

/**
 * "window": as the values lie in their picture. "folded": one after another, in rows of `side`.
 * "rows": a row each, with its name or its place.
 * @param {Story} story
 */
function arrangementOf({ terms, operands, results }) {
  const { owner } = operands[0] ?? {};
  if (results.shares.length > 1) return "rows";
  if (terms.length === 0 || (typeof owner === "number" && valueNames(owner))) return "rows";
  const pixelOf = (/** @type {Term} */ term) => `${term.readings.at(-1)?.at.slice(2)}`;
  const spreadsOut = terms.some((term) => pixelOf(term) !== pixelOf(terms[0]));
  const isCutIntoRows = results.nests[0].factors[0].dims[0] > 1;
  if (results.multiplies) return spreadsOut && !isCutIntoRows ? "window" : "folded";
  return spreadsOut && operands[0].codes && operands.length === 1 ? "window" : "rows";
}

/** @param {number[]} numbers */
const distinct = (numbers) => [...new Set(numbers)].sort((a, b) => a - b);

export class CodeTables {
  /**
   * @param {Story} story
   * @param {(step: number) => void} goTo
   */
  constructor(story, goTo) {
    this.story = story;
    this.goTo = goTo;
    this.arrangement = arrangementOf(story);
    this.side = story.results.multiplies ? 5 : 8;
    this.isTurned = this.arrangement === "window" && story.results.isTurned;
    /** @type {Map<string, number[]>} */
    const parts = new Map();
    // A gradient stays in one part with the inputs that are listed under it.
    const gradientsInPart = Math.ceil(10 / (story.results.nests[0]?.factors.length ?? 1));
    let gradients = -1;
    story.terms.forEach(({ shares }, i) => {
      if (shares) ++gradients;
      const name = gradients < 0 ? this.partName(i) : `${Math.floor(gradients / gradientsInPart)}`;
      if (!parts.get(name)?.push(i)) parts.set(name, [i]);
    });
    /** The terms of each. */
    this.parts = [...parts.values()];
  }

  /** A term's row and column, as if there were one large table. @param {number} index */
  cellOf(index) {
    if (this.arrangement === "folded") return [Math.floor(index / this.side), index % this.side];
    const [first, second] = this.story.terms[index].readings;
    const corner = this.story.terms[0].readings[0].at;
    return second ? second.at.slice(2) : [first.at[2] - corner[2], first.at[3] - corner[3]];
  }

  /** @param {number} index */
  partName(index) {
    if (this.arrangement === "rows") return `${Math.floor(index / (this.story.isSum ? 6 : 12))}`;
    const channel = this.arrangement === "window" ? this.story.terms[index].readings[0].at[1] : 0;
    return `${channel},${this.cellOf(index).map((it) => Math.floor(it / this.side))}`;
  }

  /** @param {number} step */
  partAt(step) {
    const index = this.story.termAt(step);
    return this.parts.findIndex((part) => part.includes(index));
  }

  /** The first step of a neighbouring part. @type {(step: number, by: number) => number} */
  nextPart(step, by) {
    return this.parts.at((this.partAt(step) + by) % this.parts.length)?.[0] ?? step;
  }

  /** Says how much of the whole the tables show. @type {(step: number) => Child[]} */
  caption(step) {
    const { terms, operands, noun } = this.story;
    const part = this.parts[this.partAt(step)];
    if (terms.length < 2) return [];
    const count = `${this.parts.length > 1 ? `${part.length} of` : "All"} ${terms.length} ${noun}s`;
    if (this.arrangement === "rows") return [count];
    const { dims, owner } = operands[0];
    const [low, high] = extent(part.map((i) => terms[i].readings[0].at[1]));
    const name = low === high && owner !== null ? channelNames(owner)?.[low] : undefined;
    return [
      `${count}: ${low === high ? `channel ${low}` : `channels ${low} to ${high}`}`,
      ...(name ? [", ", named(name)] : []),
      dims[1] > 1 ? ` (${dims[1]} in all)` : ", the only one",
    ];
  }

  /** @param {number} step */
  draw(step) {
    const part = this.parts[this.partAt(step)];
    if (!part) return [html("p", {}, "Nothing was read for this value.")];
    if (this.story.results.shares.length > 1) return [this.shareRows(part, step)];
    if (this.arrangement === "rows") return [this.rows(part, step)];
    if (!this.story.results.multiplies) return [this.grid(part, step, 0)];
    const times = html("span", { class: "times" }, "×");
    return [this.grid(part, step, 0), times, this.grid(part, step, 1)];
  }

  /** @type {<E extends HTMLElement>(element: E, index: number, step: number) => E} */
  standFor(element, index, step) {
    const isNow = index === this.story.termAt(step);
    element.classList.add("term", isNow ? "now" : index < step ? "past" : "later");
    element.addEventListener("click", () => this.goTo(index));
    return element;
  }

  /** One factor's codes, under the numbers of their rows and columns. @type {(part: number[], step: number, factor: number) => HTMLElement} */
  grid(part, step, factor) {
    const readingOf = (/** @type {number} */ i) => this.story.terms[i].readings[factor];
    const [rows, columns] = [0, 1].map((axis) => {
      const lines = distinct(part.map((i) => this.cellOf(i)[axis]));
      if (this.isTurned) lines.reverse();
      return lines.map((line) => part.filter((i) => this.cellOf(i)[axis] === line));
    });
    /** @type {(terms: number[], axis: number) => HTMLElement | null} */
    const heading = ([first], axis) =>
      this.arrangement === "window" ? html("th", {}, `${readingOf(first).at[axis]}`) : null;
    /** @param {number | undefined} i */
    const cell = (i) => {
      if (i === undefined) return html("td");
      const { code, padding } = readingOf(i);
      return this.standFor(html("td", padding ? { class: "padding" } : {}, `${code}`), i, step);
    };
    const table = html("table", { class: "codes" });
    if (this.arrangement === "window") {
      table.append(html("tr", {}, html("th"), ...columns.map((column) => heading(column, 3))));
    }
    for (const row of rows) {
      const cells = columns.map((column) => cell(row.find((i) => column.includes(i))));
      table.append(html("tr", {}, heading(row, 2), ...cells));
    }
    const { role } = this.story.operands[factor];
    const turned = this.isTurned && factor === 1 ? html("b", {}, ", turned by 180°") : null;
    const result = figure(table, `${role} codes`, turned);
    result.append(html("small", {}, this.gridText(this.story.termAt(step), factor)));
    return result;
  }

  /** @type {(index: number, factor: number) => string} */
  gridText(index, factor) {
    const { operand, at } = this.story.terms[index].readings[factor];
    const { role, codes } = this.story.operands[operand];
    if (!codes) return "";
    const { scale, zero } = gridOf(codes, at[0]);
    const holds = role === "gradient" ? " (for gradient × weight scale)" : "";
    return `scale ${rounded(scale, 3)}, zero point\u00a0${zero}${holds}`;
  }

  /** An input that stands under a gradient, and has that gradient's channel. @param {Reading} reading */
  listedInput({ operand, at, code }) {
    const { operands, choice, stage } = this.story;
    const { owner, dims } = operands[operand];
    const place =
      dims[2] * dims[3] > 1
        ? [`row\u00a0${at[2]}, column\u00a0${at[3]}`]
        : placeText(owner, dims, at);
    const isChosen = owner === stage.inputs[0] && offsetOf(dims, at) === choice.offset;
    const what = isChosen ? html("b", {}, "this input") : "input";
    return html("td", { class: "listed" }, what, ` has code\u00a0${code} at `, ...place);
  }

  /** Gradients with their factors, and the inputs that decide those. @type {(part: number[], step: number) => HTMLElement} */
  shareRows(part, step) {
    const { terms, operands, results } = this.story;
    const rows = part.map((i) => {
      const [{ operand, at, real }] = terms[i].readings;
      const { owner, dims } = operands[operand];
      const { shares } = terms[i];
      const place = shares
        ? html("td", {}, ...placeText(owner, dims, at))
        : this.listedInput(terms[i].readings[0]);
      const cells = results.shares.map((_, k) => html("td", {}, shares ? rounded(shares[k]) : ""));
      return this.standFor(html("tr", {}, place, html("td", {}, rounded(real)), ...cells), i, step);
    });
    const headings = ["gradient at", "value", ...results.shares.map(({ heading }) => heading)];
    const head = html("tr", {}, ...headings.map((text) => html("th", {}, text)));
    return html("div", {}, html("table", { class: "readings shares" }, head, ...rows));
  }

  /** @type {(part: number[], step: number) => HTMLElement} */
  rows(part, step) {
    const { terms, operands, results } = this.story;
    const rows = part.map((i) => {
      const { readings, product } = terms[i];
      const { dims, codes, owner } = operands[readings[0].operand];
      const isMerge = !results.multiplies && operands.length > 1 && owner !== null;
      const layer = isMerge ? [named(recording.stages[owner].title), ": "] : [];
      const place = html("td", {}, ...layer, ...placeText(owner, dims, readings[0].at));
      const numbers = results.multiplies
        ? [readings[0].code, readings[1].code, product]
        : [codes ? readings[0].code : "", rounded(readings[0].real)];
      const cells = numbers.map((number) => html("td", {}, `${number}`));
      return this.standFor(html("tr", {}, place, ...cells), i, step);
    });
    const headings = results.multiplies
      ? [`${operands[0].role} code`, `${operands[1].role} code`, "product"]
      : [operands[0].codes ? "code" : "", "real value"];
    const head = html("tr", {}, ...["read at", ...headings].map((text) => html("th", {}, text)));
    const now = this.story.termAt(step);
    const grids = terms[now].readings.flatMap(({ operand }, factor) => {
      const text = this.gridText(now, factor);
      return text ? [html("small", {}, `${operands[operand].role}: ${text}`)] : [];
    });
    return html("div", {}, html("table", { class: "readings" }, head, ...rows), ...grids);
  }
}
