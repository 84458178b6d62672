// How one answer looks.
import { figure, html, rounded } from "../../explain/page/dom.js";

/** @typedef {{width: number, height: number, planes: number[]}} Picture */
/** @typedef {number[] | Picture} Reading probabilities, values or a picture, as the task has it */

/**
 * As ../answer.cpp prints it.
 * @typedef {object} Answer
 * @property {"classify" | "regress" | "reconstruct" | "segment"} task
 * @property {number} index
 * @property {number} samples in the file
 * @property {string} place such as "row 5", as a spreadsheet counts
 * @property {Picture | null} picture
 * @property {string[]} columns
 * @property {number[]} [values] if the sample is not a picture
 * @property {string[]} [filled_in] for each value, why it was not measured. It is empty if it was.
 * @property {string[]} names of the outputs
 * @property {Reading} output
 * @property {Reading} [mistaken]
 * @property {{score: number, threshold: number}} [anomaly]
 */

const mostRows = 12;

/**
 * @param {Picture} picture
 * @param {string} label
 */
function pictureFigure({ width, height, planes }, label) {
  const image = new ImageData(width, height);
  image.data.forEach((_, i) => {
    image.data[i] =
      i % 4 === 3 ? 255 : planes[((i % 4) * width * height + (i >> 2)) % planes.length];
  });
  const canvas = html("canvas", { width, height, role: "img", "aria-label": label });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return figure(canvas, label);
}

/**
 * @param {string[]} headings
 * @param {(string | Node)[][]} rows each begins with its name
 * @param {number} all how many rows there could be
 */
function shortTable(headings, rows, all) {
  const line = (/** @type {(string | Node)[]} */ [name, ...cells]) =>
    html("tr", {}, html("th", {}, html("bdi", {}, name)), ...cells.map((c) => html("td", {}, c)));
  return html(
    "table",
    { style: `--longest-name: ${Math.max(...rows.map(([name]) => `${name}`.length))}` },
    all > rows.length ? html("caption", {}, `${rows.length} of ${all}`) : null,
    html("thead", {}, html("tr", {}, ...headings.map((heading) => html("th", {}, heading)))),
    html("tbody", {}, ...rows.map(line)),
  );
}

/** @param {Answer} answer */
export function seenView({ picture, columns, values = [], filled_in = [] }) {
  if (picture) return pictureFigure(picture, "What the network sees");
  const shown = values.slice(0, mostRows);
  const text = (/** @type {number} */ value) => rounded(value, Math.abs(value) < 1e4 ? 4 : 10);
  const rows = shown.map((value, i) => [
    columns[i] ?? `${i}`,
    text(value) + (filled_in[i] ? " *" : ""),
  ]);
  const reasons = new Set(filled_in.slice(0, mostRows).filter(Boolean));
  const footnotes = [...reasons].map((reason) => html("p", {}, html("small", {}, `* ${reason}`)));
  return html("div", {}, shortTable(["input", "value"], rows, values.length), ...footnotes);
}

/** @param {number} share */
export function shareBar(share) {
  const text = `${(100 * share).toFixed(1)}%`;
  return html("span", { class: "share" }, html("i", { style: `width: ${100 * share}%` }), text);
}

/** @param {Answer} answer */
export function outputView({ task, names, output, mistaken }) {
  const readings = mistaken ? [output, mistaken] : [output];
  if (!Array.isArray(output)) {
    const first =
      task === "segment"
        ? "The class of each pixel, from black for the first to white for the last"
        : "What the network gives back";
    const labels = [first, "With the mistake"];
    return readings.map((one, i) => pictureFigure(/** @type {Picture} */ (one), labels[i]));
  }
  const lists = /** @type {number[][]} */ (readings);
  const classifies = task === "classify";
  const shown = [...names.keys()];
  if (classifies && shown.length > mostRows) shown.sort((a, b) => output[b] - output[a]);
  const rows = shown
    .slice(0, mostRows)
    .map((i) => [names[i], ...lists.map((list) => (classifies ? shareBar : rounded)(list[i]))]);
  const headings = classifies ? ["class", "probability"] : ["output", "value"];
  return [shortTable(mistaken ? [...headings, "with the mistake"] : headings, rows, names.length)];
}

/** @param {Answer} answer */
export function verdict({ task, names, output, mistaken, anomaly }) {
  if (anomaly) {
    const { score, threshold } = anomaly;
    const figures = ` Its error is ${rounded(score)}, and the threshold is ${rounded(threshold)}.`;
    return [
      "It looks ",
      html("bdi", {}, score > threshold ? "unusual" : "normal"),
      html("br"),
      html("small", {}, figures),
    ];
  }
  if (!Array.isArray(output) || task === "reconstruct") return [];
  /** @param {number[]} list */
  const said = (list) => {
    const best = list.reduce((top, value, i) => (value > list[top] ? i : top), 0);
    const values = list.slice(0, 3).map((value) => rounded(value));
    return html("bdi", {}, task === "classify" ? names[best] : values.join(", "));
  };
  const wrong = Array.isArray(mistaken) ? [", and with the mistake ", said(mistaken)] : [];
  return ["It says ", said(output), ...wrong];
}
