// The right half of the page: the explanation of the chosen number, up to the current step.
import { showHead } from "./attention.js";
import { Chart } from "./charts.js";
import { recording } from "./data.js";
import { byId, extent, figure, html, rounded } from "./dom.js";
import {
  channelText,
  givesScores,
  listed,
  named,
  ownerOf,
  passTitles,
  placeText,
  valueNames,
} from "./names.js";
import { channelView } from "./plots.js";
import { arithmetics, spreadOf } from "./spread.js";
import { CodeTables } from "./tables.js";
import { WorkTables } from "./work_tables.js";

/** @import {Choice} from "./data.js" */
/** @import {Story} from "./story.js" */
/** @import {Reading} from "./working.js" */

export class Inspector {
  /**
   * @param {Story} story
   * @param {(choice: Choice) => void} choose
   * @param {(step: number, key?: number) => void} goTo
   */
  constructor(story, choose, goTo) {
    this.story = story;
    this.choose = choose;
    this.goTo = goTo;
    byId("tables").replaceChildren();
    this.tables = new (story.tables.length > 0 ? WorkTables : CodeTables)(story, goTo);
    showHead(story, choose);
    byId("scene").hidden = story.key !== null;
    this.showPlace();
    byId("codes").style.minHeight = "";
    byId("result").replaceChildren(...this.result());
    byId("turned").hidden = !this.tables.isTurned;
    byId("side-by-side").hidden = !story.results.float;
    byId("arithmetics").replaceChildren(...arithmetics(story));
    byId("spread").replaceChildren(spreadOf(story, byId("spread").clientWidth));

    const check = byId("check");
    check.className = story.agrees ? "good" : "bad";
    check.textContent = `${story.agrees ? "✓" : "✗"} Check: ${story.check}.`;
  }

  showPlace() {
    const { stage, choice, results, at } = this.story;
    const isScore = choice.pass === "forward" && givesScores(choice.stage);
    const what = isScore ? "The score of " : `${passTitles[choice.pass]} at `;
    const place = placeText(ownerOf(choice), results.dims, at);
    byId("title").replaceChildren(named(stage.title), " ", html("small", {}, what, ...place));
    results.dims.forEach((size, axis) => {
      const field = Object.assign(byId(`axis${axis}`), { max: size - 1, value: at[axis] });
      field.parentElement?.toggleAttribute("hidden", size === 1);
    });
  }

  /** The channel that holds the chosen value. Values that have names are not drawn here. */
  result() {
    const { choice, results, at } = this.story;
    const owner = ownerOf(choice);
    if (owner !== null && valueNames(owner)) return [];
    const field = { dims: results.dims, values: results.int8 };
    const picture = channelView(field, at, owner).frame("chosen", [at]);
    picture.onClick((offset) => this.choose({ ...choice, offset }));
    return [figure(picture.element, passTitles[choice.pass].toLowerCase())];
  }

  /** @param {number} step */
  show(step) {
    const { story, tables } = this;
    const { terms, ending, steps, noun } = story;
    const index = story.termAt(step);
    const summing = step < terms.length;
    const stand = summing ? `${noun} ${step + 1} of ${terms.length}` : "finishing";
    byId("progress").textContent = step === steps - 1 ? "done" : stand;
    Object.assign(byId("position"), { max: steps - 1, value: step });
    byId("check").hidden = !story.check || (story.agrees && step < steps - 1);

    byId("source").replaceChildren(...this.source(index));
    const codes = byId("codes");
    codes.replaceChildren(...tables.draw(step));
    codes.style.minHeight = `${codes.offsetHeight}px`; // a short part does not move the buttons
    byId("part").replaceChildren(html("small", {}, ...tables.caption(step)));
    for (const id of ["previous-part", "next-part"]) byId(id).hidden = tables.parts.length < 2;
    const read = story.operands[terms[index]?.readings[0].operand ?? 0];
    byId("follow").textContent = `Follow this ${read?.role ?? "value"}`;
    byId("follow").toggleAttribute("disabled", !story.originAt(step));
    byId("follow-weight").hidden = !story.updateAt(step);
    byId("term").replaceChildren(...(story.isSum ? this.term(index, summing) : []));
    byId("sum").replaceChildren(...(story.isSum ? [this.runningSum(step)] : []));
    byId("ending").replaceChildren(
      ...ending.map(({ name, text }, i) => {
        const when = ["past", "now", "later"][Math.sign(terms.length + i - step) + 1];
        const row = html("tr", { class: when }, html("th", {}, name), html("td", {}, text));
        row.addEventListener("click", () => this.goTo(terms.length + i));
        return row;
      }),
    );
  }

  /** The channel that a term reads, with the window over it. @param {number} index */
  source(index) {
    const { terms, operands } = this.story;
    if (terms.length === 0) return [];
    const [now] = terms[index].readings;
    const { role, dims, values, owner, from } = operands[now.operand];
    if (!values || owner === null || valueNames(owner)) return [];
    const read = terms.map((term) => term.readings[0]).filter((it) => it.operand === now.operand);
    const places = read.map((it) => it.at);
    const picture = channelView({ dims, values }, now.at, owner);
    picture.frame("window", places).frame("current", [now.at]);
    if (from) picture.onClick((offset) => this.choose({ ...from, offset }));
    if (recording.tokens.length > 0) return [figure(picture.element, `${role}, step ${now.at[3]}`)];
    const channel = dims[2] * dims[3] > 1 ? [", ", ...channelText(owner, now.at[1])] : [];
    return [figure(picture.element, role, ...channel)];
  }

  /** @param {Reading} reading */
  readingText({ operand, at, real, padding }) {
    const { role, owner, dims } = this.story.operands[operand];
    if (padding) return ["padding, which counts as 0"];
    return [`${role} ${rounded(real, 3)} at `, ...placeText(owner, dims, at)];
  }

  /** @type {(index: number, summing: boolean) => Node[]} */
  term(index, summing) {
    const { terms } = this.story;
    const { readings, multiplier, product, sum } = terms[index];
    const factors = readings.map(({ code, zero }) => `(${code} - ${zero})`);
    if (multiplier !== 1) factors.unshift(`${multiplier}`);
    const total = summing
      ? `sum so far = ${sum}`
      : `sum of all terms = ${terms[terms.length - 1].sum}`;
    const largest = terms.length > 1 ? `The largest term, number ${index + 1}` : "The only term";
    const reals = readings.map((reading) => this.readingText(reading));
    return [
      html(
        "small",
        {},
        summing ? `Term ${index + 1}` : largest,
        ": each code minus its zero point",
      ),
      html("b", { id: "product" }, `${factors.join(" × ")} = ${product}`),
      html("small", { id: "factors" }, ...listed(reals, "\n× ")),
      html("b", { id: "total" }, total),
    ];
  }

  /** @param {number} step */
  runningSum(step) {
    const sums = [0, ...this.story.terms.map((term) => term.sum)];
    if (sums.length < 4) return "";
    const chart = new Chart({
      label: "The sum after each term",
      size: [260, 92],
      x: [0, Math.max(sums.length - 1, 4)],
      y: extent(sums),
    });
    /** @type {[number, number][]} */
    const points = sums.slice(0, step + 2).map((sum, i) => [i, sum]);
    const [x, y] = points[points.length - 1];
    chart.add("polyline", { class: "curve", points: chart.path(points) });
    chart.add("circle", { class: "dot", cx: chart.x(x), cy: chart.y(y), r: 4 });
    return figure(chart.element, "the sum after each term");
  }
}
