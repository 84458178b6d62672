// The left half of the page: every layer, with all its values.
import { liveliest, offsetOf, placeOf, realField, recording, resultsOf } from "./data.js";
import { byId, figure, html, rounded } from "./dom.js";
import { filtersLayout, mapsLayout, matrixLayout, Picture } from "./pictures.js";

/** @import {Choice, Pass, Stage} from "./data.js" */

/** @type {(stage: Stage) => typeof matrixLayout} */
const weightsLayout = (stage) => (stage.kind === "fc" ? matrixLayout : filtersLayout);

export class NetworkView {
  /** @type {{stage: number, pass: Pass, picture: Picture}[]} in the order of the page */
  sheets = [];

  /**
   * @param {boolean} backward
   * @param {(choice: Choice, term?: number[]) => void} choose
   */
  constructor(backward, choose) {
    this.backward = backward;
    this.choose = choose;
    const layers = recording.stages.map((_, index) => index);
    const shown = backward
      ? layers.filter((i) => recording.stages[i].inputGradient).reverse()
      : layers;
    byId("network").replaceChildren(
      ...(backward ? [NetworkView.loss()] : []),
      ...shown.map((index) => this.layer(index)),
    );
  }

  static loss() {
    const { loss, label } = recording.outcome;
    const aim = label === null ? "its target" : `the answer “${label}”`;
    const text = `Against ${aim} it is ${rounded(loss)}. Its gradient goes back through the layers.`;
    const hint =
      "The model is nearly sure, so all gradients are tiny. For large ones, make the page with another --label.";
    const notes = label !== null && loss < 0.01 ? [text, hint] : [text];
    return html("section", {}, html("h2", {}, "loss"), ...notes.map((it) => html("p", {}, it)));
  }

  /** @param {number} index */
  layer(index) {
    const stage = recording.stages[index];
    const size = stage.dims.slice(1, stage.dims[2] * stage.dims[3] > 1 ? 4 : 2).join(" × ");
    const reads = stage.inputs.map((from) => recording.stages[from].title).join(" and ");
    const about = stage.inputs.some((from) => from !== index - 1) ? `${size}, from ${reads}` : size;
    const parts = this.backward
      ? [
          this.sheet(index, "weight", "gradient of the weights"),
          this.sheet(index, "input", "gradient of the input"),
        ]
      : [this.filters(index), this.sheet(index, "forward", stage.product ? "output" : "")];
    return html("section", {}, html("h2", {}, stage.title, html("small", {}, about)), ...parts);
  }

  /** @type {(index: number, pass: Pass, caption: string) => HTMLElement | null} */
  sheet(index, pass, caption) {
    const stage = recording.stages[index];
    const results = resultsOf(stage, pass);
    if (!results) return null;
    const layout = (pass === "weight" ? weightsLayout(stage) : mapsLayout)(results.dims);
    const picture = new Picture({ dims: results.dims, values: results.int8 }, layout);
    picture.onClick((offset) => this.choose({ stage: index, pass, offset }));
    picture.canvas.setAttribute("role", "img");
    picture.canvas.setAttribute("aria-label", `${stage.title}: ${caption || "output"}`);
    this.sheets.push({ stage: index, pass, picture });
    return figure(picture.element, caption);
  }

  /** A click on a weight shows it at work, in its filter's largest output. @param {number} index */
  filters(index) {
    const stage = recording.stages[index];
    if (!stage.product) return null;
    const { weights, rows } = stage.product;
    const picture = new Picture(realField(weights), weightsLayout(stage)(weights.dims));
    picture.onClick((weight) => {
      const at = placeOf(weights.dims, weight);
      const each = stage.output.int8.length / rows / weights.dims[0];
      const first = offsetOf([1, weights.dims[0], each, 1], [0, at[0], 0, 0]);
      const offset = first + liveliest(stage.output.int8.subarray(first, first + each));
      this.choose({ stage: index, pass: "forward", offset }, at);
    });
    return figure(picture.element, stage.kind === "fc" ? "weights, a row a unit" : "filters");
  }

  /** @param {Choice} choice */
  placeAmongSheets({ stage, pass }) {
    return this.sheets.findIndex((sheet) => sheet.stage === stage && sheet.pass === pass);
  }

  /** @param {Choice} choice */
  mark(choice) {
    const chosen = this.sheets[this.placeAmongSheets(choice)].picture;
    for (const { picture } of this.sheets) {
      picture.frame(
        "chosen",
        picture === chosen ? [placeOf(picture.field.dims, choice.offset)] : [],
      );
    }
    const list = byId("network");
    const frame = chosen.element.querySelector(".chosen")?.getBoundingClientRect();
    const { top, bottom, height } = list.getBoundingClientRect();
    if (frame && (frame.top < top || frame.bottom > bottom)) {
      list.scrollBy(0, frame.top - top - height / 2);
    }
  }
}
