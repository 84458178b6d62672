// The left half of the page: every layer, with all its values. The values that one pass of one
// layer gives are a "sheet".
import { lossSection } from "./aim.js";
import { allHeads } from "./attention.js";
import { placeOf, readingText, realField, recording } from "./data.js";
import { byId, figure, html, percent, rounded } from "./dom.js";
import { TokenList, ValueList } from "./lists.js";
import {
  barePlaceText,
  channelNames,
  givesScores,
  listed,
  named,
  ownerOf,
  passTitles,
  valueNames,
} from "./names.js";
import {
  colourPicture,
  filtersLayout,
  mapsLayout,
  matrixLayout,
  Picture,
  signalLayout,
  stepsLayout,
} from "./pictures.js";
import { isSignal, SignalPlots, SoundPlot } from "./plots.js";

/** @import {Choice, Numbers, Pass, Place, Stage} from "./data.js" */

const longestList = 1000; // more values than this are a picture, even if they have names
const mostPlots = 32; // a signal with more channels is a picture

/** Kernels are drawn one by one, unless they are single weights or would make a thin line. @type {(stage: Stage) => typeof matrixLayout} */
const weightsLayout = (stage) => (dims) => {
  const kernels = filtersLayout(dims);
  const isMatrix =
    stage.kind === "fc" || dims[2] * dims[3] === 1 || kernels.width > 50 * kernels.height;
  return isMatrix ? matrixLayout(dims) : kernels;
};

/** @param {Place} dims */
function outputsLayout(dims) {
  if (recording.tokens.length > 0) return stepsLayout(dims);
  return (isSignal(dims) ? signalLayout : mapsLayout)(dims);
}

/** How a text, a sound or a signal is shown at the ends of the model. @param {number} index */
function specialView(index) {
  const { stages, tokens, sound, task, input } = recording;
  const { dims } = stages[index];
  if (index === 0 && tokens.length > 0) return new TokenList({ dims, values: input }, tokens);
  if (sound) return index === 0 ? new SoundPlot(sound) : null;
  const isCopy =
    task === "reconstruct" && index === stages.length - 1 && `${dims}` === `${stages[0].dims}`;
  const hasPlots =
    (index === 0 || isCopy) && isSignal(dims) && dims[1] <= mostPlots && !valueNames(index);
  return hasPlots ? new SignalPlots(index) : null;
}

/** What a list shows beside each name. @type {(index: number, pass: Pass, values: Numbers) => Record<string, (offset: number) => string>} */
function listColumns(index, pass, values) {
  const { stages, input, output, inputOffsets, outputOffsets, outcome } = recording;
  /** @type {(numbers: ArrayLike<number>, digits: number) => (offset: number) => string} */
  const shown = (numbers, digits) => (offset) => rounded(numbers[offset], digits);
  if (pass !== "forward") return { gradient: shown(values, 3) };
  if (index === 0) {
    const code = shown(stages[0].codes?.codes ?? [], 3);
    return { value: (offset) => readingText(inputOffsets, input, offset, 6), code };
  }
  if (!givesScores(index)) {
    if (index < stages.length - 1) return { value: shown(values, 5) };
    return { value: (offset) => readingText(outputOffsets, output, offset, 5) };
  }
  return {
    score: shown(values, 3),
    probability: (offset) => {
      const share = outcome.probabilities?.[offset] ?? 0;
      return share < 1e-4 ? "< 0.01%" : percent(share);
    },
  };
}

/** @type {(index: number, pass: Pass, what: string) => string} */
function listCaption(index, pass, what) {
  if (pass !== "forward") return what;
  if (givesScores(index)) return "the classes: the highest score wins";
  const isScaled = index === 0 && recording.isScaled;
  return isScaled ? `${what}; the bars and the codes show the scaled values` : what;
}

/** @param {number} owner */
function channelsCaption(owner) {
  const [, channels, height, width] = recording.stages[owner].dims;
  if (recording.tokens.length > 0) return [", a row for each token"];
  if (channels === 1 || height * width === 1) return [];
  const names = channelNames(owner)?.map((name) => [named(name)]);
  const each = isSignal(recording.stages[owner].dims) ? "row" : "picture";
  return names ? [": ", ...listed(names, ", ")] : [`, a ${each} for each channel`];
}

/** @type {(stage: Stage, picture: Picture) => string} */
function filtersCaption(stage, { layout }) {
  const isSecondBeside = layout.cell([1, 0, 0, 0])?.[1] === 0;
  return `, a ${isSecondBeside ? "column" : "row"} for each ${stage.kind === "fc" ? "output" : "filter"}`;
}

/** Names the sample's values that were not measured. */
function fillingNote() {
  const { origins, dims } = recording.stages[0];
  if (!origins) return null;
  const offsets = [...origins.keys()].filter((offset) => origins[offset] > 0);
  const places = offsets.slice(0, 5).map((offset) => barePlaceText(0, dims, placeOf(dims, offset)));
  const where = valueNames(0)
    ? []
    : [": ", ...listed(places, "; "), offsets.length > 5 ? "; …" : ""];
  return html(
    "p",
    { class: "filled" },
    `${offsets.length} of the ${origins.length} values ${offsets.length > 1 ? "were" : "was"} not measured, but filled in`,
    ...where,
    ".",
  );
}

export class NetworkView {
  /** @type {{stage: number, pass: Pass, picture: Picture | ValueList | TokenList | SignalPlots | SoundPlot}[]} in the order of the page */
  sheets = [];
  /** @type {Map<number, Picture>} by stage */
  weights = new Map();

  /**
   * @param {boolean} backward
   * @param {(choice: Choice) => void} choose
   * @param {(stage: number, weight: Place) => void} chooseWeight
   */
  constructor(backward, choose, chooseWeight) {
    this.backward = backward;
    this.choose = choose;
    this.chooseWeight = chooseWeight;
    const layers = recording.stages.map((_, index) => index);
    const shown = backward
      ? layers.filter((i) => Object.keys(recording.stages[i].passes).length > 1).reverse()
      : layers;
    byId("network").replaceChildren(
      ...(backward ? [lossSection()] : []),
      ...shown.map((index) => this.layer(index)),
    );
    byId("sheet").replaceChildren(
      ...this.sheets.map(({ stage, pass }, value) => {
        const what = backward ? `: ${passTitles[pass].toLowerCase()}` : "";
        return html("option", { value }, recording.stages[stage].name + what);
      }),
    );
  }

  /** @param {number} index */
  layer(index) {
    const stage = recording.stages[index];
    const size = stage.dims.slice(1, stage.dims[2] * stage.dims[3] > 1 ? 4 : 2).join(" × ");
    const inputs = stage.inputs.map((from) => [named(recording.stages[from].title)]);
    const isInLine = stage.inputs.every((from) => from === index - 1);
    const about = html(
      "small",
      {},
      size,
      stage.relu?.isUnnamed ? `, with a ReLU${stage.relu.top ?? ""}` : "",
      ...(isInLine ? [] : [", from ", ...listed(inputs, " and ")]),
    );
    const parts = this.backward
      ? [
          this.sheet(index, "weight", "gradient of the weights"),
          this.sheet(index, "input", "gradient of the input"),
        ]
      : [
          index === 0 ? fillingNote() : null,
          this.filters(index),
          this.inColour(index),
          allHeads(index, this.choose),
          this.sheet(index, "forward", index > 0 ? "output" : "the sample"),
        ];
    return html("section", {}, html("h2", {}, named(stage.title), " ", about), ...parts);
  }

  /** @type {(index: number, pass: Pass, what: string) => HTMLElement | null} */
  sheet(index, pass, what) {
    const stage = recording.stages[index];
    const results = stage.passes[pass];
    if (!results) return null;
    const { dims, int8: values } = results;
    const owner = ownerOf({ stage: index, pass });
    const names = owner !== null && values.length <= longestList ? valueNames(owner) : null;
    let picture;
    if (pass === "forward") picture = specialView(index);
    if (names && owner !== null) {
      const { origins } = recording.stages[owner];
      picture ??= new ValueList({ dims, values }, names, listColumns(index, pass, values), origins);
    }
    picture ??= new Picture(
      { dims, values },
      (owner === null ? weightsLayout(stage) : outputsLayout)(dims),
    );
    picture.onClick((offset) => this.choose({ stage: index, pass, offset }));
    picture.element.setAttribute("aria-label", `${stage.title}: ${what}`);
    this.sheets.push({ stage: index, pass, picture });
    if ("caption" in picture) return figure(picture.element, picture.caption);
    if (!(picture instanceof Picture))
      return figure(picture.element, listCaption(index, pass, what));
    picture.element.setAttribute("role", "img");
    if (owner === null) what += filtersCaption(stage, picture);
    return figure(picture.element, what, ...(owner === null ? [] : channelsCaption(owner)));
  }

  /** A colour picture that goes in, or that an autoencoder gives back. @param {number} index */
  inColour(index) {
    const { stages, colourRanges, task, input, output } = recording;
    const isCopy = task === "reconstruct" && index === stages.length - 1;
    if (!colourRanges || (index > 0 && !isCopy)) return null;
    const field = { dims: stages[0].dims, values: isCopy ? output : input };
    const picture = colourPicture(field, colourRanges, (offset) =>
      this.choose({ stage: index, pass: "forward", offset }),
    );
    picture.setAttribute("role", "img");
    picture.setAttribute("aria-label", `${stages[index].title}: in colour`);
    return figure(picture, "in colour");
  }

  /** @param {number} index */
  filters(index) {
    const stage = recording.stages[index];
    const { weights } = stage;
    if (!weights) return null;
    const picture = new Picture(realField(weights), weightsLayout(stage)(weights.dims));
    picture.onClick((offset) => this.chooseWeight(index, placeOf(weights.dims, offset)));
    picture.element.setAttribute("role", "img");
    picture.element.setAttribute("aria-label", `${stage.title}: weights`);
    this.weights.set(index, picture);
    return figure(picture.element, `weights${filtersCaption(stage, picture)}`);
  }

  /** @param {Choice} choice */
  placeAmongSheets({ stage, pass }) {
    return this.sheets.findIndex((sheet) => sheet.stage === stage && sheet.pass === pass);
  }

  /** @param {Choice} choice */
  mark(choice) {
    const place = this.placeAmongSheets(choice);
    const chosen = this.sheets[place].picture;
    for (const { picture } of this.sheets) {
      picture.frame(
        "chosen",
        picture === chosen ? [placeOf(picture.field.dims, choice.offset)] : [],
      );
    }
    Object.assign(byId("sheet"), { value: place });
    const list = byId("layers");
    const frame = chosen.element.querySelector(".chosen")?.getBoundingClientRect();
    const { top, bottom, height } = list.getBoundingClientRect();
    if (frame && (frame.top < top || frame.bottom > bottom)) {
      list.scrollBy(0, frame.top - top - height / 2);
    }
  }

  /** @type {(stage: number, weight: Place | null) => void} */
  markWeight(stage, weight) {
    for (const [index, picture] of this.weights) {
      picture.frame("current", weight && index === stage ? [weight] : []);
    }
  }
}
