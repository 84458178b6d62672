// Tensors as pictures, one dot for each value: blue above 0, and orange with a minus sign below.
import { offsetOf, placeOf, recording } from "./data.js";
import { extent, html } from "./dom.js";

/** @import {Field, Numbers, Place} from "./data.js" */

/**
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height
 * @property {(at: Place) => [x: number, y: number] | null} cell null for a place that is not shown
 */

/** @type {(dims: Place, columns: number) => Layout} */
const listLayout = (dims, columns) => ({
  width: Math.min(dims[1], columns),
  height: Math.ceil(dims[1] / columns),
  cell: ([, c, y, x]) => [(c % columns) + x, Math.floor(c / columns) + y],
});

/** Every channel, side by side. @type {(dims: Place) => Layout} */
export function mapsLayout(dims) {
  const [, channels, height, width] = dims;
  if (height * width === 1) return listLayout(dims, 42);
  const most = Math.max(
    1,
    Math.floor(Math.max(96, Math.sqrt(channels) * 1.5 * width) / (width + 1)),
  );
  const columns = channels <= 3 ? channels : Math.ceil(channels / Math.ceil(channels / most));
  return {
    width: columns * (width + 1) - 1,
    height: Math.ceil(channels / columns) * (height + 1) - 1,
    cell: ([, c, y, x]) => [
      (c % columns) * (width + 1) + x,
      Math.floor(c / columns) * (height + 1) + y,
    ],
  };
}

/** A text's values: a row for each step, and a column for each channel. @type {(dims: Place) => Layout} */
export const stepsLayout = (dims) => ({
  width: dims[1],
  height: dims[3],
  cell: ([, c, , x]) => [c, x],
});

/** A signal's values: a row for each channel, and a column for each step. @type {(dims: Place) => Layout} */
export const signalLayout = ([, channels, height, width]) => ({
  width: height * width,
  height: channels,
  cell: ([, c, y, x]) => [y + x, c],
});

/** Each filter is a column of kernels, or a row if that makes a wider picture. @type {(dims: Place) => Layout} */
export function filtersLayout([filters, channels, height, width]) {
  const [across, down] = filters >= channels ? [0, 1] : [1, 0];
  return {
    width: Math.max(filters, channels) * (width + 1) - 1,
    height: Math.min(filters, channels) * (height + 1) - 1,
    cell: (at) => [at[across] * (width + 1) + at[3], at[down] * (height + 1) + at[2]],
  };
}

/** Each unit is a row of weights, or a column if that makes a wider picture. @type {(dims: Place) => Layout} */
export function matrixLayout(dims) {
  const [units, inputs] = [dims[0], dims[1] * dims[2] * dims[3]];
  return {
    width: Math.max(units, inputs),
    height: Math.min(units, inputs),
    cell: ([unit, c, y, x]) => {
      const input = offsetOf(dims, [0, c, y, x]);
      return units > inputs ? [unit, input] : [input, unit];
    },
  };
}

/** The channel that holds one place or, in a text, all channels of its step. @type {(dims: Place, at: Place) => Layout} */
export function channelLayout(dims, [n, c, , x]) {
  const [, channels, height, width] = dims;
  if (recording.tokens.length > 0) {
    const step = listLayout(dims, Math.ceil(Math.sqrt(channels)));
    return { ...step, cell: (at) => (at[3] === x ? step.cell([0, at[1], 0, 0]) : null) };
  }
  if (height * width > 1) {
    return { width, height, cell: (at) => (at[0] === n && at[1] === c ? [at[3], at[2]] : null) };
  }
  const list = listLayout(dims, Math.ceil(Math.sqrt(channels)));
  return { ...list, cell: (at) => (at[0] === n ? list.cell(at) : null) };
}

/** @param {Numbers} values */
export function largestOf(values) {
  return Math.max(...extent(values).map(Math.abs)) || 1;
}

/** One of look.css's colours, as red, green and blue. @param {string} name */
function lookColour(name) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/** @returns {(level: number) => number[]} for levels from -1 to 1 */
function palette() {
  const [zero, above, below] = ["tint", "blue", "orange"].map(lookColour);
  return (level) => {
    const share = Math.min(1, Math.abs(level)) ** 0.7; // small values should show too
    return zero.map((from, i) => from + share * ((level < 0 ? below : above)[i] - from));
  };
}

/** @param {ImageData} image */
export function canvasOf(image) {
  const canvas = html("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/** Enlarges a canvas to put minus signs on its dots, if they have room. @type {(dots: HTMLCanvasElement, negatives: number[][]) => HTMLCanvasElement} */
function withMinusSigns(dots, negatives) {
  const side = Math.max(dots.width, dots.height);
  const zoom = Math.floor(
    Math.min(Math.max(8, 280 / Math.sqrt(dots.width * dots.height)), 720 / side),
  );
  if (zoom < 5 || negatives.length === 0) return dots;
  const canvas = html("canvas", {
    width: zoom * dots.width,
    height: zoom * dots.height,
    class: "fine",
  });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.imageSmoothingEnabled = false;
  pen.scale(zoom, zoom);
  pen.drawImage(dots, 0, 0);
  const [ink, paper] = ["ink", "paper"].map(lookColour);
  for (const [x, y, size] of negatives) {
    pen.fillStyle = size > 0.55 ? `rgb(${paper})` : `rgba(${ink}, ${0.25 + size})`;
    pen.fillRect(x + 0.25, y + 0.42, 0.5, 0.16);
  }
  return canvas;
}

/** @type {(canvas: HTMLCanvasElement, size: {width: number, height: number}) => HTMLElement} */
export function mounted(canvas, { width, height }) {
  const element = html("div", { class: "picture" }, canvas);
  element.style.setProperty("--columns", `${width}`);
  element.style.setProperty("--rows", `${height}`);
  return element;
}

/** @type {(element: HTMLElement, size: {width: number, height: number}, use: (x: number, y: number) => void) => void} */
function onDotClick(element, { width, height }, use) {
  element.classList.add("clickable");
  element.addEventListener("click", (event) => {
    const box = element.getBoundingClientRect();
    /** @type {(share: number, count: number) => number} */
    const dot = (share, count) => Math.max(0, Math.min(Math.floor(share * count), count - 1));
    use(
      dot((event.clientX - box.left) / box.width, width),
      dot((event.clientY - box.top) / box.height, height),
    );
  });
}

/**
 * Three channels as red, green and blue. A click chooses the strongest of them.
 * @type {(field: Field, ranges: number[][], choose: (offset: number) => void) => HTMLElement}
 */
export function colourPicture({ dims: [, , height, width], values }, ranges, choose) {
  const area = width * height;
  /** @param {number} pixel */
  const colourAt = (pixel) =>
    ranges.map(([black, white], c) => (255 * (values[c * area + pixel] - black)) / (white - black));
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < area; ++pixel) image.data.set([...colourAt(pixel), 255], 4 * pixel);
  const element = mounted(canvasOf(image), image);
  onDotClick(element, image, (x, y) => {
    const colour = colourAt(y * width + x);
    choose(colour.indexOf(Math.max(...colour)) * area + y * width + x);
  });
  return element;
}

export class Picture {
  /**
   * @param {Field} field
   * @param {Layout} layout
   * @param {number} largest the value that gets the full colour
   */
  constructor(field, layout, largest = largestOf(field.values)) {
    const { width, height } = layout;
    this.field = field;
    this.layout = layout;
    this.offsets = new Int32Array(width * height).fill(-1);
    const image = new ImageData(width, height);
    const colourOf = palette();
    /** @type {number[][]} */
    const negatives = [];
    field.values.forEach((value, offset) => {
      const cell = layout.cell(placeOf(field.dims, offset));
      if (!cell) return;
      const level = value / largest;
      this.offsets[cell[1] * width + cell[0]] = offset;
      image.data.set([...colourOf(level), 255], 4 * (cell[1] * width + cell[0]));
      if (level < -0.02) negatives.push([...cell, -level]);
    });
    this.element = mounted(withMinusSigns(canvasOf(image), negatives), layout);
  }

  /** A click in the gap between two maps counts for the dot before it. @param {(offset: number) => void} choose */
  onClick(choose) {
    const { width } = this.layout;
    onDotClick(this.element, this.layout, (x, y) => {
      const near = [0, 1, width, width + 1].map((back) => this.offsets[y * width + x - back]);
      const offset = near.find((it) => it >= 0);
      if (offset !== undefined) choose(offset);
    });
    return this;
  }

  /**
   * Draws a frame around some places, in place of the last of its kind.
   * @param {"window" | "current" | "chosen"} kind
   * @param {Place[]} places
   */
  frame(kind, places) {
    this.element.querySelector(`.${kind}`)?.remove();
    const shown = places.map(this.layout.cell).filter((cell) => cell !== null);
    if (shown.length === 0) return this;
    const [[left, right], [top, bottom]] = [0, 1].map((i) => extent(shown.map((cell) => cell[i])));
    const [across, down] = [100 / this.layout.width, 100 / this.layout.height];
    Object.assign(this.element.appendChild(html("span", { class: kind })).style, {
      left: `${left * across}%`,
      top: `${top * down}%`,
      width: `${(right - left + 1) * across}%`,
      height: `${(bottom - top + 1) * down}%`,
    });
    return this;
  }
}
