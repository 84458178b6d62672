// The chosen number among the rest of its layer: in each arithmetic, and in a histogram.
import { Chart } from "./charts.js";
import { gridOf } from "./data.js";
import { extent, figure, html, percent, rounded } from "./dom.js";
import { ownerOf, valueNames } from "./names.js";
import { largestOf } from "./pictures.js";
import { channelView } from "./plots.js";
import { evaluate } from "./working.js";

/** @import {Grid, Numbers, Stage} from "./data.js" */
/** @import {Story} from "./story.js" */

/** @param {Story} story */
export function arithmetics({ results, at, choice }) {
  const largest = largestOf(results.int8);
  const owner = ownerOf(choice);
  return /** @type {const} */ (["float", "simulated", "int8"]).flatMap((name) => {
    const values = results[name];
    if (!values) return [];
    const value = html("b", {}, rounded(values[choice.offset], 5));
    if (owner !== null && valueNames(owner)) return figure(null, `${name} `, value);
    const picture = channelView({ dims: results.dims, values }, at, owner, largest);
    return figure(picture.frame("chosen", [at]).element, `${name} `, value);
  });
}

/**
 * @param {Numbers} values
 * @param {Grid | null} grid
 * @param {Stage["relu"]} relu
 * @param {string} title
 * @param {number} room the width that it will have, in pixels
 */
function histogram(values, grid, relu, title, room) {
  const ends = grid ? [grid.min, grid.max].map((code) => grid.scale * (code - grid.zero)) : [];
  const [low, high] = extent([...extent(values), ...ends, 0]);
  /** @param {number} value */
  const fate = (value) => {
    if (relu && (value < 0 || value > (relu.top ?? Infinity))) return "cut";
    const slack = (grid?.scale ?? 0) / 2;
    return grid && (value < ends[0] - slack || value > ends[1] + slack) ? "clipped" : "kept";
  };
  const width = (high - low || 1) / 64;
  const first = Math.floor(low / width); // so that 0 is the edge of a bin
  const bins = Array.from({ length: 66 }, () => ({ kept: 0, cut: 0, clipped: 0 }));
  for (const value of values) ++bins[Math.floor(value / width) - first][fate(value)];
  const top = Math.log1p(Math.max(...bins.map((bin) => bin.kept + bin.cut + bin.clipped)));

  const chart = new Chart({
    label: `Histogram: ${title}`,
    size: [(14 * room) / parseFloat(getComputedStyle(document.body).fontSize) || 640, 130],
    x: [first * width, (first + 65) * width],
    y: [0, 1.15 * top],
    yText: null,
  });
  if (grid) chart.box("range", [ends[0], 0], [ends[1], 1.15 * top]);
  const legend = [];
  for (const kind of /** @type {const} */ (["kept", "cut", "clipped"])) {
    bins.forEach((bin, i) => {
      const left = (first + i) * width;
      if (bin[kind] === 0) return;
      const height = Math.log1p(bin[kind]);
      chart.box(kind, [left, 0], [left + 0.8 * width, height]);
      const above = { x: chart.x(left + 0.4 * width), y: chart.y(height) - 2 };
      if (kind === "clipped") chart.add("text", { ...above, "text-anchor": "middle" }, "×");
    });
    const share = percent(bins.reduce((sum, bin) => sum + bin[kind], 0) / values.length);
    if (kind === "cut" && relu) legend.push(key(kind, `${share} cut by the ReLU${relu.top ?? ""}`));
    if (kind === "clipped" && grid) legend.push(key(kind, `${share} clipped (×)`));
  }
  if (grid) legend.unshift(key("range", `range ${rounded(ends[0], 3)} to ${rounded(ends[1], 3)}`));
  return figure(chart.element, `${title} (heights are logarithmic)`, html("br"), ...legend);
}

/** @type {(kind: string, text: string) => HTMLElement} */
const key = (kind, text) => html("span", { class: "key" }, html("i", { class: kind }), text);

/** @type {(story: Story, room: number) => HTMLElement} */
export function spreadOf({ stage, choice, results }, room) {
  const { int8, unrounded, operands } = results;
  if (choice.pass === "forward") {
    const grid = stage.codes && gridOf(stage.codes);
    const values =
      unrounded === null
        ? null
        : Float32Array.from(int8, (_, offset) => evaluate(unrounded, { offset, sum: 0 }));
    const title = `The layer's outputs${values ? " before rounding" : ""}`;
    return histogram(values ?? int8, grid, values && stage.relu, title, room);
  }
  const gradient = operands.find(({ role }) => role === "gradient")?.codes;
  if (!gradient) {
    return histogram(int8, null, null, "The gradients for the layer's input", room);
  }
  const { codes, grids } = gradient;
  const scaled = Float32Array.from(codes, (code) => grids[0].scale * (code - grids[0].zero));
  const zeros = percent(scaled.filter((value) => value === 0).length / scaled.length);
  return histogram(
    scaled,
    grids[0],
    null,
    `The gradients of the layer's output × weight scale; ${zeros} are 0`,
    room,
  );
}
