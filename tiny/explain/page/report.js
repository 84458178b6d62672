// Plots what report.cpp recorded of a training run.
import { Chart } from "./charts.js";
import { byId, extent, figure, html, percent, rounded } from "./dom.js";

/**
 * @type {{
 *   title: string, arithmetic: string, classifies: boolean,
 *   times: number[], losses: number[], scores: [epoch: number, score: number][],
 *   layers: {name: string, low: number[], high: number[], lost: number[]}[],
 * }}
 */
const report = JSON.parse(byId("data").textContent ?? "");
const lastTime = report.times[report.times.length - 1] ?? 0;

/** @type {(values: number[]) => [number, number][]} */
const overTime = (values) => values.map((value, i) => [report.times[i], value]);

/**
 * @param {string} label
 * @param {[number, number][][]} curves two are the ends of a band
 * @param {{text?: typeof percent, large?: boolean, marked?: boolean, holding?: number[]}} options
 */
function plot(
  label,
  curves,
  { text = rounded, large = false, marked = false, holding = [0] } = {},
) {
  const chart = new Chart({
    label,
    size: large ? [560, 240] : [320, 160],
    x: [Math.floor(report.times[0] - 1e-9), lastTime],
    y: extent([...curves.flat().map(([, y]) => y), ...holding]),
    yText: text,
  });
  if (curves.length === 2) {
    const outline = [...curves[0], ...[...curves[1]].reverse()];
    chart.add("polygon", { class: "band", points: chart.path(outline) });
  }
  for (const curve of curves) chart.add("polyline", { class: "curve", points: chart.path(curve) });
  for (const [x, y] of marked ? curves[0] : []) {
    chart.add("circle", { class: "dot", cx: chart.x(x), cy: chart.y(y), r: 4 });
  }
  // A single curve without marks is one of batches, whose last point alone would say little.
  const isNoisy = curves.length === 1 && !marked;
  const ends = curves.map((curve) => {
    const last = curve.slice(isNoisy ? -Math.ceil(curve.length / 10) : -1);
    return text(last.reduce((sum, [, y]) => sum + y, 0) / last.length);
  });
  const summary = ` ends ${isNoisy ? "near" : "at"} ${ends.join(" to ")}`;
  return figure(chart.element, html("b", {}, label), summary);
}

document.title = `${report.title} · tiny train`;
byId("heading").textContent = `Training ${report.title} in ${report.arithmetic}`;
if (report.losses.length > 0) {
  byId("learning").append(plot("Training loss", [overTime(report.losses)], { large: true }));
}
if (report.scores.length > 0) {
  const [label, text] = report.classifies
    ? ["Test accuracy", (/** @type {number} */ share) => `${rounded(100 * share)}%`]
    : ["Test mean squared error", rounded];
  const holding = [report.classifies ? 1 : 0];
  byId("learning").append(
    plot(label, [report.scores], { text, large: true, marked: true, holding }),
  );
}
for (const { name, low, high, lost } of report.layers) {
  byId("ranges").append(plot(name, [overTime(low), overTime(high)]));
  if (lost.length > 0) {
    byId("lost").append(plot(name, [overTime(lost)], { text: percent, holding: [0, 1] }));
  }
}
byId("unrounded").hidden = report.layers.some(({ lost }) => lost.length > 0);
