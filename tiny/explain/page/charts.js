// Axes and curves, in SVG.
import { html, rounded, svg } from "./dom.js";

/**
 * A round number that fits into a length at most so many times.
 * @param {number} length
 * @param {number} most
 */
function tickStep(length, most) {
  const power = 10 ** Math.floor(Math.log10(length / most));
  return power * ([1, 2, 5].find((factor) => length / power / factor <= most) ?? 10);
}

/** @type {(step: number, low: number, high: number) => number[]} */
function tickValues(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** @type {(low: number, high: number, most: number) => number[]} */
const ticks = (low, high, most) => tickValues(tickStep(high - low, most), low, high);

/**
 * @typedef {object} Axes
 * @property {string} label for those who cannot see the chart
 * @property {[number, number]} size
 * @property {[number, number]} x
 * @property {[number, number]} y
 * @property {((value: number) => string) | null} [yText] null leaves the y axis out
 */

export class Chart {
  /** @param {Axes} axes */
  constructor({ label, size: [width, height], x, y, yText = rounded }) {
    /** @type {(ends: [number, number]) => [number, number]} */
    const apart = ([low, high]) => [low, high > low ? high : low + Math.max(1, Math.abs(low))];
    const [[x0, x1], [y0, y1]] = [apart(x), apart(y)];
    const [left, right, top, bottom] = [yText ? 62 : 22, width - 22, 8, height - 22];
    /** @param {number} value */
    this.x = (value) => left + ((value - x0) / (x1 - x0)) * (right - left);
    /** @param {number} value */
    this.y = (value) => bottom - ((value - y0) / (y1 - y0)) * (bottom - top);
    this.element = svg("svg", {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": label,
    });

    for (const tick of ticks(x0, x1, width / 70)) {
      this.add("text", { x: this.x(tick), y: height - 5, "text-anchor": "middle" }, rounded(tick));
    }
    this.add("path", { class: "rule", d: `M${left} ${bottom}H${right}` });
    if (!yText) return;
    for (const tick of ticks(y0, y1, height / 30)) {
      this.add("path", { class: "rule", d: `M${left} ${this.y(tick)}H${right}` });
      this.add("text", { x: left - 6, y: this.y(tick) + 4, "text-anchor": "end" }, yText(tick));
    }
  }

  /** @type {typeof svg} */
  add(tag, attributes, ...children) {
    return this.element.appendChild(svg(tag, attributes, ...children));
  }

  /** @param {[number, number][]} points */
  path(points) {
    return points.map(([x, y]) => `${this.x(x).toFixed(1)},${this.y(y).toFixed(1)}`).join(" ");
  }

  /**
   * @param {string} kind a class of look.css
   * @param {[number, number]} corner
   * @param {[number, number]} opposite to its right and above it
   */
  box(kind, [x0, y0], [x1, y1]) {
    const [x, y] = [this.x(x0), this.y(y1)];
    this.add("rect", { class: kind, x, y, width: this.x(x1) - x, height: this.y(y0) - y });
  }
}

/**
 * @typedef {object} PlotAxis
 * @property {string} title
 * @property {[number, number]} ends
 * @property {boolean} [isLog] then both ends are above 0
 * @property {string} [unit] follows each tick's number
 */

/** A number of any size, in few characters. @param {number} value */
export function tickText(value, digits = 8) {
  const size = Math.abs(value);
  const short = Number(value.toPrecision(digits));
  const isExtreme = size >= 1e6 || (size > 0 && size < 1e-3);
  return isExtreme ? short.toExponential().replace("+", "") : String(short);
}

/**
 * Where an axis has its ticks, and where a value lies on it, from 0 to 100.
 * @param {PlotAxis} axis
 * @param {boolean} endsOnTicks
 */
function plotScale({ ends, isLog = false }, endsOnTicks) {
  /** @type {(value: number) => number} */
  const flat = isLog ? Math.log10 : (value) => value;
  let [low, high] = ends.map(flat);
  if (!(high > low)) high = low + Math.max(1, Math.abs(low));
  const most = high >= 1000 ? 4 : 5; // long numbers need more room
  const step = Math.max(tickStep(high - low, most), isLog ? 1 : 0);
  const slack = 1e-9; // for quotients such as 0.3 / 0.1
  const [from, to] = [low / step + slack, high / step - slack];
  if (endsOnTicks) [low, high] = [Math.floor(from) * step, Math.ceil(to) * step];
  const marks = tickValues(step, low - slack * step, high + slack * step);
  return {
    marks: marks.map((mark) => (isLog ? 10 ** mark : mark)),
    /** @param {number} value */
    place: (value) => 100 * Math.max(-100, Math.min((flat(value) - low) / (high - low), 100)),
  };
}

// A Chart shrinks as a whole, like a picture. In a Plot, the text and the lines keep their size, so
// everything is placed by percentages. A Plot also has titles on its axes. See curves.css.
export class Plot {
  /**
   * @param {string} label for those who cannot see it
   * @param {PlotAxis} x
   * @param {PlotAxis} y
   */
  constructor(label, x, y) {
    const [across, up] = [plotScale(x, false), plotScale(y, true)];
    /** @param {number} value */
    this.x = (value) => across.place(value).toFixed(2);
    /** @param {number} value */
    this.y = (value) => (100 - up.place(value)).toFixed(2);
    this.area = svg("svg", { class: "plot-area" });
    for (const mark of across.marks) {
      const at = `${this.x(mark)}%`;
      this.area.append(
        svg("line", { class: "rule", x1: at, x2: at, y2: "100%" }),
        svg("text", { class: "x-tick", x: at, y: "100%", dy: "1.3em" }, tickText(mark)),
      );
    }
    const texts = up.marks.map((mark) => tickText(mark) + (y.unit ?? ""));
    up.marks.forEach((mark, i) => {
      const at = `${this.y(mark)}%`;
      this.area.append(
        svg("line", { class: "rule", y1: at, y2: at, x2: "100%" }),
        svg("text", { class: "y-tick", y: at, dx: "-0.5em", dy: "0.35em" }, texts[i]),
      );
    });
    const widest = Math.max(...texts.map((text) => text.length));
    this.element = html(
      "div",
      { class: "plot", role: "img", "aria-label": label, style: `--tick-width: ${widest}ch` },
      html("span", { class: "y-title" }, y.isLog ? `${y.title} (log scale)` : y.title),
      this.area,
      html("span", { class: "x-title" }, x.title),
    );
  }

  /**
   * @param {"polyline" | "polygon"} tag
   * @param {string} kind its classes
   * @param {[number, number][]} points
   */
  stretch(tag, kind, points) {
    const path = points.map(([x, y]) => `${this.x(x)},${this.y(y)}`).join(" ");
    const shape = svg(tag, { class: kind, points: path });
    // It is cut off a little outside the axes, so that a line along one keeps its width.
    const frame = { x: "-2%", y: "-2%", width: "104%", height: "104%", viewBox: "-2 -2 104 104" };
    this.area.append(
      svg("svg", { class: "stretched", ...frame, preserveAspectRatio: "none" }, shape),
    );
  }

  /**
   * @param {Element} shape drawn round its own origin, in pixels
   * @param {[number, number]} point
   */
  pin(shape, [x, y]) {
    if (Math.abs(Number(this.y(y)) - 50) > 50) return; // off the scale
    this.area.append(svg("svg", { x: `${this.x(x)}%`, y: `${this.y(y)}%` }, shape));
  }

  /**
   * An upright line, with a sign above it.
   * @param {string} kind its classes
   * @param {number} x
   * @param {string} sign
   */
  flag(kind, x, sign) {
    const at = `${this.x(x)}%`;
    const line = svg("line", { x1: at, x2: at, y2: "100%" });
    this.area.append(svg("g", { class: kind }, line, svg("text", { x: at, dy: "-0.3em" }, sign)));
  }
}
