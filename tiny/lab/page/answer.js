// The chosen model's answer for one sample.
import { byId, figure, html, rounded } from "../../explain/page/dom.js";
import { messageLines } from "./messages.js";
import { filesOf } from "./models.js";
import { RemoteCore } from "./remote.js";

/** @typedef {import("./models.js").Input & {index: number}} Sample */
/** @typedef {{width: number, height: number, planes: number[]}} Picture */
/** @typedef {number[] | Picture} Reading probabilities, values or a picture, as the task has it */

/**
 * As ../questions.cpp prints it.
 * @typedef {object} Answer
 * @property {"classify" | "regress" | "reconstruct"} task
 * @property {number} index
 * @property {number} samples in the file
 * @property {Picture | null} picture
 * @property {string[]} columns
 * @property {number[]} values
 * @property {string[]} names of the outputs
 * @property {Reading} output
 * @property {Reading} [mistaken]
 */

const answerer = new RemoteCore();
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
    {},
    all > rows.length ? html("caption", {}, `${rows.length} of ${all}`) : null,
    html("thead", {}, html("tr", {}, ...headings.map((heading) => html("th", {}, heading)))),
    html("tbody", {}, ...rows.map(line)),
  );
}

/** @param {Answer} answer */
function seenView({ picture, columns, values }) {
  if (picture) return pictureFigure(picture, "What the network sees");
  const rows = values.slice(0, mostRows).map((value, i) => [columns[i] ?? `${i}`, rounded(value)]);
  return shortTable(["input", "value"], rows, values.length);
}

/** @param {number} share */
function shareBar(share) {
  const text = `${(100 * share).toFixed(1)}%`;
  return html("span", { class: "share" }, html("i", { style: `width: ${100 * share}%` }), text);
}

/** @param {Answer} answer */
function outputView({ task, names, output, mistaken }) {
  const readings = mistaken ? [output, mistaken] : [output];
  if (!Array.isArray(output)) {
    const labels = ["What the network gives back", "With the mistake"];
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
function verdict({ task, names, output, mistaken }) {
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

/**
 * @param {import("./models.js").Input | null} model
 * @param {Sample | null} sample
 * @param {string} mistake
 * @returns {Promise<Answer | null>}
 */
export async function showAnswer(model, sample, mistake) {
  /** @type {Answer | null} */
  let answer = null;
  let said = { lines: [""], notes: /** @type {string[]} */ ([]), failure: "" };
  if (model && sample) {
    const words = ["answer", model.path, sample.path, "--index", `${sample.index}`];
    if (mistake) words.push("--mistake", mistake);
    said = await answerer.call("ask", [words], filesOf(model, sample), []);
    if (!said.failure) answer = JSON.parse(said.lines[0]);
  }
  const idle = said.failure ? "No answer" : model ? "Draw a digit" : "No model to ask yet";
  byId("verdict").replaceChildren(...(answer ? verdict(answer) : [idle]));
  byId("seen").replaceChildren(...(answer ? [seenView(answer)] : []));
  byId("output").replaceChildren(...(answer ? outputView(answer) : []));
  byId("answer-messages").replaceChildren(...messageLines(said));
  return answer;
}
