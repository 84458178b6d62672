// Values that change with time: a signal's channels as curves, and a sound's features as a picture
// with axes. The classes have the methods of a Picture.
import { Chart, tickText } from "./charts.js";
import { featureAt, offsetOf, recording } from "./data.js";
import { extent, figure, html, rounded } from "./dom.js";
import { channelText } from "./names.js";
import { channelLayout, largestOf, Picture } from "./pictures.js";

/** @import {Field, Numbers, Place, SoundAxes} from "./data.js" */

/** Whether a tensor has channels of steps, which lie along its height or its width. @param {Place} dims */
export const isSignal = ([, , height, width]) =>
  height * width > 1 && Math.min(height, width) === 1 && recording.tokens.length === 0;

/**
 * Calls `use` with the cell that was clicked. The cells share the area between two corners evenly.
 * @type {(chart: Chart, corners: number[][], cells: number[], use: (across: number, up: number) => void) => void}
 */
function onCellClick(chart, [[x0, y0], [x1, y1]], [columns, rows], use) {
  const element = /** @type {SVGSVGElement} */ (chart.element);
  element.classList.add("clickable");
  element.addEventListener("click", ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      element.getScreenCTM()?.inverse(),
    );
    /** @type {(at: number, from: number, to: number, count: number) => number} */
    const cell = (at, from, to, count) =>
      Math.max(0, Math.min(Math.floor((count * (at - from)) / (to - from)), count - 1));
    use(cell(x, chart.x(x0), chart.x(x1), columns), cell(y, chart.y(y0), chart.y(y1), rows));
  });
}

/** One channel of a signal. */
class ChannelPlot {
  /**
   * @param {Field} field
   * @param {number} channel
   * @param {{size?: [number, number], behind?: Numbers}} options `behind` is a second curve. Without a size, the plot is small and has no y axis.
   */
  constructor(field, channel, { size, behind } = {}) {
    const steps = field.dims[2] * field.dims[3];
    const curves = [behind, field.values].map((all) => [
      ...(all?.subarray(channel * steps, (channel + 1) * steps) ?? []),
    ]);
    this.field = field;
    this.channel = channel;
    this.values = curves[1];
    const [low, high] = extent(curves.flat());
    const margin = (high - low || Math.abs(low) || 1) / 10;
    /** @type {[number, number][]} */
    this.corners = [
      [-0.5, low - margin],
      [steps - 0.5, high + margin],
    ];
    this.chart = new Chart({
      label: `Channel ${channel}, step by step`,
      size: size ?? [170, 120],
      x: [-0.5, steps - 0.5],
      y: [low - margin, high + margin],
      yText: size ? tickText : null,
    });
    curves.forEach((curve, i) => {
      const points = this.chart.path(curve.map((value, step) => [step, value]));
      this.chart.add("polyline", { class: i === 0 ? "curve behind" : "curve", points });
    });
    this.element = html("div", { class: "over-time" }, this.chart.element);
  }

  /** @param {(offset: number) => void} choose */
  onClick(choose) {
    const steps = this.values.length;
    onCellClick(this.chart, this.corners, [steps, 1], (step) =>
      choose(this.channel * steps + step),
    );
    return this;
  }

  /** @type {(kind: string, places: Place[]) => this} */
  frame(kind, places) {
    const { chart, values, corners } = this;
    chart.element.querySelector(`.${kind}`)?.remove();
    const steps = places
      .filter((at) => at[1] === this.channel)
      .map((at) => at[this.field.dims[2] > 1 ? 2 : 3]);
    if (steps.length === 0) return this;
    const [first, last] = extent(steps);
    if (kind === "window") {
      chart.box(kind, [first - 0.5, corners[0][1]], [last + 0.5, corners[1][1]]);
    } else if (first in values) {
      chart.add("circle", { class: kind, cx: chart.x(first), cy: chart.y(values[first]), r: 4 });
    }
    return this;
  }
}

/** The channel that holds one place. `owner` is null for weights, and `largest` is as for a Picture. @type {(field: Field, at: Place, owner: number | null, largest?: number) => ChannelPlot | Picture} */
export const channelView = (field, at, owner, largest) =>
  owner !== null && isSignal(field.dims)
    ? new ChannelPlot(field, at[1])
    : new Picture(field, channelLayout(field.dims, at), largest);

/** Every channel of the model's input, or of an autoencoder's output, in the user's units. */
export class SignalPlots {
  /** @param {number} index of the layer */
  constructor(index) {
    const { stages, input, output, inputOffsets } = recording;
    const { dims } = stages[index];
    this.field = { dims, values: index === 0 ? input : output };
    const behind = index === 0 ? undefined : input;
    this.plots = Array.from(
      { length: dims[1] },
      (_, channel) => new ChannelPlot(this.field, channel, { size: [400, 105], behind }),
    );
    const figures = this.plots.map(({ element }, channel) => {
      const offset = inputOffsets.length === dims[1] ? inputOffsets[channel] : 0;
      return figure(element, ...channelText(index, channel), offset ? `, minus ${offset}` : "");
    });
    this.element = html("div", {}, ...figures);
    this.caption =
      index === 0
        ? "the sample in your units, step by step"
        : "the output in your units, step by step; the sample is dashed";
  }

  /** @param {(offset: number) => void} choose */
  onClick(choose) {
    for (const plot of this.plots) plot.onClick(choose);
    return this;
  }

  /** @type {(kind: string, places: Place[]) => this} */
  frame(kind, places) {
    for (const plot of this.plots) plot.frame(kind, places);
    return this;
  }
}

/** The model's input, with time going to the right, and the bands or the coefficients going up. */
export class SoundPlot {
  /** @param {SoundAxes} sound */
  constructor(sound) {
    const { seconds, hertz, values: count, frameStep, valueStep } = sound;
    const [{ dims }] = recording.stages;
    const frames = seconds.length;
    this.sound = sound;
    this.field = { dims, values: recording.input };
    // Logarithms are drawn from the lowest one up. The first MFCC would outshine all the others.
    const [low, high] = extent(recording.input);
    const values = Float32Array.from(recording.input, (value) => (hertz ? value - low : value));
    const shown =
      hertz || count === 1 ? values : values.filter((_, i) => featureAt(sound, i)[1] > 0);
    const cell = (/** @type {Place} */ at) => {
      const [frame, value] = featureAt(sound, offsetOf(dims, at));
      return /** @type {[number, number]} */ ([frame, count - 1 - value]);
    };
    const picture = new Picture(
      { dims, values },
      { width: frames, height: count, cell },
      largestOf(shown),
    );

    const half = sound.frameSeconds / 2;
    /** @type {[number, number][]} */
    this.corners = [
      [seconds[0] - half, -0.5],
      [seconds[frames - 1] + half, count - 0.5],
    ];
    const [[left, bottom], [right, top]] = this.corners;
    const chart = (this.chart = new Chart({
      label: "The sound's features",
      size: [400, 230],
      x: [left, right],
      y: [bottom, top],
      yText: (value) => (value % 1 ? "" : hertz ? `${Math.round(hertz[value])} Hz` : `${value}`),
    }));
    chart.add("image", {
      href: picture.element.querySelector("canvas")?.toDataURL() ?? "",
      x: chart.x(left),
      y: chart.y(top),
      width: chart.x(right) - chart.x(left),
      height: chart.y(bottom) - chart.y(top),
      preserveAspectRatio: "none",
    });
    this.element = html("div", { class: "over-time" }, chart.element);
    this.offsetAt = (/** @type {number} */ frame, /** @type {number} */ value) =>
      frame * frameStep + value * valueStep;
    const colours = hertz
      ? `The logarithm of a band's strength goes from ${rounded(low, 3)} (grey) to ${rounded(high, 3)} (blue).`
      : "The coefficients go up. The colours are scaled for all but the first.";
    this.caption = `the sound's features: ${sound.about}. Time goes to the right, in seconds. ${colours}`;
  }

  /** @param {(offset: number) => void} choose */
  onClick(choose) {
    const cells = [this.sound.seconds.length, this.sound.values];
    onCellClick(this.chart, this.corners, cells, (frame, value) =>
      choose(this.offsetAt(frame, value)),
    );
    return this;
  }

  /** @type {(kind: string, places: Place[]) => this} */
  frame(kind, places) {
    this.chart.element.querySelector(`.${kind}`)?.remove();
    for (const at of places) {
      const [frame, value] = featureAt(this.sound, offsetOf(this.field.dims, at));
      const [time, half] = [this.sound.seconds[frame], this.sound.frameSeconds / 2];
      this.chart.box(kind, [time - half, value - 0.5], [time + half, value + 0.5]);
    }
    return this;
  }
}
