// The tables of attention and of the norms. They stand on the page together, and the steps go
// through their rows.
import { recording } from "./data.js";
import { byId, html, scrollToShow } from "./dom.js";
import { named } from "./names.js";

/** @import {Story} from "./story.js" */

/** Has the methods of CodeTables. */
export class WorkTables {
  isTurned = false;
  /** @type {HTMLElement[]} one for each term of the story */
  rows = [];
  /** @type {number[]} the first term of each table */
  parts = [];

  /**
   * @param {Story} story
   * @param {(step: number, key?: number) => void} goTo
   */
  constructor(story, goTo) {
    this.story = story;
    this.goTo = goTo;
    byId("tables").replaceChildren(...story.tables.map((table, i) => this.section(table, i)));
    for (const row of byId("tables").querySelectorAll(".chosen-key")) scrollToShow(row, ".rows");
  }

  /** @type {(table: Story["tables"][0], number: number) => HTMLElement} */
  section({ title, text, headings, columns, listsSteps }, number) {
    const first = this.rows.length;
    const tokens = listsSteps ? recording.tokens : [];
    const rows = columns[0].map((_, i) => {
      const cells = columns.map((column) => html("td", {}, `${column[i]}`));
      const token = i < tokens.length ? html("td", { class: "token" }, named(tokens[i])) : null;
      const row = html("tr", { class: "term" }, ...cells, token);
      row.classList.toggle("chosen-key", listsSteps && i === this.story.key);
      row.addEventListener("click", () => this.goTo(first + i, listsSteps ? i : undefined));
      return row;
    });
    this.parts.push(first);
    this.rows.push(...rows);
    const head = html(
      "tr",
      {},
      ...headings.map((heading) => html("th", {}, heading)),
      tokens.length > 0 ? html("th", { class: "token" }, "token") : null,
    );
    const name = this.story.tables.length > 1 ? `${number + 1}. ${title}` : title;
    const box = { class: "rows", tabindex: 0, role: "group", "aria-label": title };
    return html(
      "section",
      {},
      html("h3", {}, name),
      html("small", {}, text),
      html("div", box, html("table", {}, head, ...rows)),
    );
  }

  /** @param {number} step */
  partAt(step) {
    return this.parts.filter((first) => first <= this.story.termAt(step)).length - 1;
  }

  /** The first step of a neighbouring table. @type {(step: number, by: number) => number} */
  nextPart(step, by) {
    return this.parts.at((this.partAt(step) + by) % this.parts.length) ?? step;
  }

  caption() {
    return this.story.key === null ? [] : ["Click a step's row to see its score worked out."];
  }

  /** The tables are on the page already, so this only marks a row. @param {number} step */
  draw(step) {
    const row = this.rows[this.story.termAt(step)];
    byId("tables").querySelector(".now")?.classList.remove("now");
    row.classList.add("now");
    if (step < this.rows.length) scrollToShow(row, ".rows");
    return [];
  }
}
