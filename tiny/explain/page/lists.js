// Values that have names, such as classes and a table's columns: a row each, with a bar.
import { offsetOf } from "./data.js";
import { html } from "./dom.js";
import { named, namedInColumn } from "./names.js";
import { largestOf } from "./pictures.js";

/** @import {Field, Numbers, Place} from "./data.js" */

/** The tokens of a text, one after another. It has the methods of a Picture. */
export class TokenList {
  /**
   * @param {Field} field
   * @param {string[]} tokens
   */
  constructor(field, tokens) {
    this.field = field;
    this.buttons = tokens.map((token, step) =>
      html("button", { title: `step ${step}` }, named(token)),
    );
    this.element = html("div", { class: "tokens" }, ...this.buttons);
  }

  /** @param {(step: number) => void} choose */
  onClick(choose) {
    this.buttons.forEach((button, step) => button.addEventListener("click", () => choose(step)));
    return this;
  }

  /** @type {(kind: string, places: Place[]) => this} */
  frame(kind, places) {
    this.buttons.forEach((it, step) =>
      it.classList.toggle(
        kind,
        places.some((at) => at[3] === step),
      ),
    );
    return this;
  }
}

/** Has the methods of a Picture. */
export class ValueList {
  /**
   * @param {Field} field
   * @param {string[]} names
   * @param {Record<string, (offset: number) => string>} columns by their headings
   * @param {Numbers | null} origins as in a Stage
   */
  constructor(field, names, columns, origins) {
    const largest = largestOf(field.values);
    this.field = field;
    this.rows = names.map((name, offset) => {
      const level = field.values[offset] / largest;
      const bar = html("i", { class: level < 0 ? "negative" : "kept" });
      bar.style.width = `${50 * Math.abs(level)}%`;
      const isFilled = Boolean(origins?.[offset]);
      return html(
        "tr",
        isFilled ? { class: "filled" } : {},
        html(
          "th",
          {},
          html("button", {}, namedInColumn(name), isFilled ? html("small", {}, "filled in") : null),
        ),
        html("td", { class: "bar" }, html("div", {}, bar)),
        ...Object.values(columns).map((text) => html("td", {}, text(offset))),
      );
    });
    const headings = Object.keys(columns).map((heading) => html("th", {}, heading));
    const head = html("tr", {}, html("td", { colspan: 2 }), ...headings);
    const body = html("tbody");
    for (const row of this.rows) body.append(row);
    this.element = html("table", { class: "values" }, html("thead", {}, head), body);
  }

  /** @param {(offset: number) => void} choose */
  onClick(choose) {
    this.rows.forEach((row, offset) => row.addEventListener("click", () => choose(offset)));
    return this;
  }

  /** @type {(kind: string, places: Place[]) => this} */
  frame(kind, places) {
    this.element.querySelector(`.${kind}`)?.classList.remove(kind);
    for (const at of places) this.rows[offsetOf(this.field.dims, at)].classList.add(kind);
    return this;
  }
}
