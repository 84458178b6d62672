// The right half of the page: one story, up to one step.
import { Chart } from "./charts.js";
import { gridOf, recording } from "./data.js";
import { byId, extent, figure, html, rounded } from "./dom.js";
import { channelLayout, Picture } from "./pictures.js";
import { arithmetics, spreadOf } from "./spread.js";

/** @import {Choice, Place} from "./data.js" */
/** @import {Reading, Story} from "./story.js" */

const side = 5; // of the tables of codes

/** @type {(dims: Place, at: Place, isWeight?: boolean) => string} */
function placeText(dims, [n, c, y, x], isWeight = false) {
  const filter = isWeight ? `filter ${n}, ` : "";
  return `${filter}channel ${c}${dims[2] * dims[3] > 1 ? `, row ${y}, column ${x}` : ""}`;
}

export class Inspector {
  /**
   * @param {Story} story
   * @param {(choice: Choice) => void} choose
   */
  constructor(story, choose) {
    this.story = story;
    this.choose = choose;
    const { stage, choice, results, at } = story;
    const what = { forward: "Output", input: "Input gradient", weight: "Weight gradient" }[
      choice.pass
    ];
    const place = placeText(results.dims, at, choice.pass === "weight");
    const isScore = choice.pass === "forward" && stage === recording.stages.at(-1);
    const name = isScore ? recording.outcome.classes?.[choice.offset] : undefined;
    const subtitle = name === undefined ? `${what} at ${place}` : `The score of class “${name}”`;
    byId("title").replaceChildren(stage.title, html("small", {}, subtitle));

    const field = { dims: results.dims, values: results.int8 };
    const picture = new Picture(field, channelLayout(results.dims, at)).frame("chosen", [at]);
    picture.onClick((offset) => choose({ ...choice, offset }));
    byId("result").replaceChildren(figure(picture.element, what.toLowerCase()));
    byId("arithmetics").replaceChildren(...arithmetics(story));
    byId("spread").replaceChildren(spreadOf(story));

    const check = byId("check");
    check.className = story.agrees ? "good" : "bad";
    check.textContent = story.agrees
      ? "✓ The library's kernel got the same."
      : "✗ The library's kernel got another number. This is a bug.";
  }

  /** @param {number} step */
  show(step) {
    const { terms, ending, stage, steps, agrees } = this.story;
    const index = this.story.termAt(step);
    const summing = step < terms.length;
    const noun = stage.product ? "term" : "value";
    const stand = summing ? `${noun} ${step + 1} of ${terms.length}` : "finishing";
    byId("progress").textContent = step === steps - 1 ? "done" : stand;
    Object.assign(byId("position"), { max: steps - 1, value: step });
    byId("check").hidden = agrees && (!stage.product || step < steps - 1);

    const isSum = stage.product !== null && terms.length > 0;
    byId("source").replaceChildren(...(terms.length > 0 ? [this.source(index)] : []));
    byId("codes").replaceChildren(
      ...(isSum ? this.codeTables(index, step) : [this.readings(index)]),
    );
    byId("term").replaceChildren(...(isSum ? this.term(index, summing) : []));
    byId("sum").replaceChildren(...(isSum ? [this.runningSum(step)] : []));
    byId("ending").replaceChildren(
      ...ending.map(([name, text], i) => {
        const when = ["past", "now", "later"][Math.sign(terms.length + i - step) + 1];
        return html("tr", { class: when }, html("th", {}, name), html("td", {}, text));
      }),
    );
  }

  /** The channel that a term reads, with the window over it. @param {number} index */
  source(index) {
    const { terms, operands } = this.story;
    const [now] = terms[index].readings;
    const operand = operands[now.operand];
    const read = terms.map((term) => term.readings[0]).filter((it) => it.operand === now.operand);
    const picture = new Picture(operand, channelLayout(operand.dims, now.at));
    picture
      .frame(
        "window",
        read.map((it) => it.at),
      )
      .frame("current", [now.at]);
    const { from } = operand;
    if (from) picture.onClick((offset) => this.choose({ ...from, offset }));
    return figure(picture.element, `${operand.role}, channel ${now.at[1]}`);
  }

  /** The codes around a term, laid out as its second factors lie. @type {(index: number, step: number) => Node[]} */
  codeTables(index, step) {
    const { terms, operands } = this.story;
    const [first, second] = terms[index].readings;
    const isList = operands[1].dims[2] * operands[1].dims[3] === 1;
    /** @type {(i: number) => number[]} the block of a term, and its row and column in that */
    const cellOf = (i) => {
      const [a, b] = terms[i].readings;
      const [y, x] = isList ? [Math.floor(i / side), i % side] : b.at.slice(2);
      const block = [isList ? 0 : a.at[1], Math.floor(y / side), Math.floor(x / side)];
      return [...block, y % side, x % side];
    };
    const block = `${cellOf(index).slice(0, 3)}`;
    const tables = [first, second].map(() => html("div", { class: "codes" }));
    terms.forEach((term, i) => {
      const cell = cellOf(i);
      if (`${cell.slice(0, 3)}` !== block) return;
      const when = i === index ? "now" : i < step ? "past" : "later";
      term.readings.forEach(({ code, padding }, operand) => {
        const kind = padding ? `${when} padding` : when;
        const box = tables[operand].appendChild(html("span", { class: kind }, `${code}`));
        box.style.gridArea = `${cell[3] + 1} / ${cell[4] + 1}`;
      });
    });
    const [left, right] = [first, second].map((reading, i) => this.captioned(tables[i], reading));
    return [left, html("span", { class: "times" }, "×"), right];
  }

  /** @type {(table: HTMLElement, reading: Reading) => HTMLElement} */
  captioned(table, { operand, at }) {
    const { role, codes } = this.story.operands[operand];
    const result = figure(table, `${role} codes`);
    if (!codes) return result;
    const { scale, zero } = gridOf(codes, at[0]);
    result.append(html("small", {}, `scale ${rounded(scale, 3)}, zero point ${zero}`));
    if (role === "gradient")
      result.append(html("br"), html("small", {}, "of gradient × weight scale"));
    return result;
  }

  /** What a layer read that sums no products. @param {number} index */
  readings(index) {
    const { terms, operands } = this.story;
    if (terms.length === 0) return html("p", {}, "Nothing was read for this value.");
    const first = Math.max(0, index - side + 1);
    const rows = terms.slice(first, first + side).map(({ readings: [it] }, i) => {
      const { dims, codes, from } = operands[it.operand];
      const layer = from && operands.length > 1 ? `${recording.stages[from.stage].title}: ` : "";
      const cells = [layer + placeText(dims, it.at), codes ? `${it.code}` : "", rounded(it.real)];
      const when = first + i === index ? "now" : "past";
      return html("tr", { class: when }, ...cells.map((text) => html("td", {}, text)));
    });
    const headings = ["read at", operands[0].codes ? "code" : "", "real"];
    const head = html("tr", {}, ...headings.map((text) => html("th", {}, text)));
    return html("table", { class: "readings" }, head, ...rows);
  }

  /** @type {(index: number, summing: boolean) => Node[]} */
  term(index, summing) {
    const { terms, operands } = this.story;
    const { readings, product, sum } = terms[index];
    const [a, b] = readings.map(({ code, zero }) => `(${code} - ${zero})`);
    const reals = readings.map(
      (it) => `${it.padding ? "padding" : operands[it.operand].role} ${rounded(it.real, 3)}`,
    );
    const total = summing
      ? `sum so far = ${sum}`
      : `sum of all terms = ${terms[terms.length - 1].sum}`;
    const largest = terms.length > 1 ? `The largest term, number ${index + 1}` : "The only term";
    return [
      html("small", {}, summing ? `Term ${index + 1}` : largest),
      html("b", { id: "product" }, `${a} × ${b} = ${product}`),
      html("small", {}, `in real values, ${reals.join(" × ")}`),
      html("b", { id: "total" }, total),
    ];
  }

  /** @param {number} step */
  runningSum(step) {
    const sums = [0, ...this.story.terms.map((term) => term.sum)];
    const chart = new Chart({
      label: "The sum after each term",
      size: [330, 112],
      x: [0, Math.max(sums.length - 1, 4)],
      y: extent(sums),
    });
    /** @type {[number, number][]} */
    const points = sums.slice(0, step + 2).map((sum, i) => [i, sum]);
    const [x, y] = points[points.length - 1];
    chart.add("polyline", { class: "curve", points: chart.path(points) });
    chart.add("circle", { class: "dot", cx: chart.x(x), cy: chart.y(y), r: 4 });
    return chart.element;
  }
}
