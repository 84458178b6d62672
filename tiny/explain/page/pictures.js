// Tensors as pictures, one dot a value: blue above 0, orange below.
import { contains, offsetOf, placeOf } from "./data.js";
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
  const columns = Math.ceil(channels / Math.ceil(channels / most));
  return {
    width: columns * (width + 1) - 1,
    height: Math.ceil(channels / columns) * (height + 1) - 1,
    cell: ([, c, y, x]) => [
      (c % columns) * (width + 1) + x,
      Math.floor(c / columns) * (height + 1) + y,
    ],
  };
}

/** A column of kernels a filter, or a row if that is wider. @type {(dims: Place) => Layout} */
export function filtersLayout([filters, channels, height, width]) {
  const [across, down] = filters >= channels ? [0, 1] : [1, 0];
  return {
    width: Math.max(filters, channels) * (width + 1) - 1,
    height: Math.min(filters, channels) * (height + 1) - 1,
    cell: (at) => [at[across] * (width + 1) + at[3], at[down] * (height + 1) + at[2]],
  };
}

/** A row for each unit. @type {(dims: Place) => Layout} */
export const matrixLayout = (dims) => ({
  width: dims[1] * dims[2] * dims[3],
  height: dims[0],
  cell: ([o, c, y, x]) => [offsetOf(dims, [0, c, y, x]), o],
});

/** The channel that holds one place. @type {(dims: Place, at: Place) => Layout} */
export function channelLayout(dims, [n, c]) {
  const [, channels, height, width] = dims;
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

/** @param {number} level from -1 to 1 */
export function colourOf(level) {
  const [zero, full] = [[238, 241, 245], level < 0 ? [190, 70, 0] : [10, 60, 160]];
  const share = Math.min(1, Math.abs(level)) ** 0.7; // small values should show too
  return zero.map((from, i) => Math.round(from + share * (full[i] - from)));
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
    field.values.forEach((value, offset) => {
      const cell = layout.cell(placeOf(field.dims, offset));
      if (!cell) return;
      this.offsets[cell[1] * width + cell[0]] = offset;
      image.data.set([...colourOf(value / largest), 255], 4 * (cell[1] * width + cell[0]));
    });
    this.canvas = html("canvas", { width, height });
    this.canvas.getContext("2d")?.putImageData(image, 0, 0);
    this.element = html("div", { class: "picture" }, this.canvas);
    this.element.style.setProperty("--columns", `${width}`);
    this.element.style.setProperty("--rows", `${height}`);
  }

  /** @param {(offset: number) => void} choose */
  onClick(choose) {
    this.element.classList.add("clickable");
    this.canvas.addEventListener("click", (event) => {
      const { width, height } = this.layout;
      const box = this.canvas.getBoundingClientRect();
      const x = Math.floor(((event.clientX - box.left) / box.width) * width);
      const y = Math.floor(((event.clientY - box.top) / box.height) * height);
      if (!contains([1, 1, height, width], [0, 0, y, x])) return;
      if (this.offsets[y * width + x] >= 0) choose(this.offsets[y * width + x]);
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
