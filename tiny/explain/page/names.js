// What values and places are called. A user's name is isolated in a <bdi>, so that one written from
// right to left cannot reorder the words and numbers around it.
import { featureAt, offsetOf, recording } from "./data.js";
import { html, rounded } from "./dom.js";

/** @import {Choice, Place} from "./data.js" */
/** @import {Child} from "./dom.js" */

/** @param {string} name */
export const named = (name) => html("bdi", {}, name);

/**
 * A name in a narrow column. It may break after a sign such as _ or =, and before a capital. A word
 * breaks only if it is too long for any column.
 * @param {string} name
 */
export function namedInColumn(name) {
  const words = name.split(/(?<=[\s_=./-])|(?<=\p{Ll})(?=\p{Lu})/u);
  const pieces = words.flatMap((word) => word.match(/(.\p{M}*){1,18}/gsu) ?? []);
  return html("bdi", {}, ...pieces.flatMap((piece, i) => (i > 0 ? [html("wbr"), piece] : [piece])));
}

/** @type {(items: Child[][], separator: string) => Child[]} */
export const listed = (items, separator) =>
  items.flatMap((item, i) => (i > 0 ? [separator, ...item] : item));

/** Whether a layer gives the model's outputs, or the input of a last softmax. @param {number} index */
function givesOutputs(index) {
  const last = recording.stages.length - 1;
  const { kind, inputs } = recording.stages[last];
  return index === last || (kind === "softmax" && inputs[0] === index);
}

/** @param {number} index */
export const givesScores = (index) => recording.task === "classify" && givesOutputs(index);

/** The name of each of a layer's outputs, if they have names. @type {(index: number) => string[] | null} */
export function valueNames(index) {
  const stage = recording.stages[index];
  let names;
  if (index === 0) names = recording.inputNames;
  else if (givesOutputs(index)) names = recording.outputNames;
  else names = stage.keepsNames ? valueNames(stage.inputs[0]) : null;
  return names?.length === stage.passes.forward.int8.length ? names : null;
}

/** @type {(index: number) => string[] | null} */
export function channelNames(index) {
  const { stages, task, colourRanges, inputNames } = recording;
  if (index !== 0 && !(task === "reconstruct" && givesOutputs(index))) return null;
  if (inputNames.length === stages[index].dims[1]) return inputNames;
  return colourRanges ? ["red", "green", "blue"] : null;
}

/**
 * The layer whose outputs have the same places as a pass's results. Null for weights.
 * @param {Omit<Choice, "offset">} sheet
 */
export const ownerOf = ({ stage, pass }) =>
  ({ forward: stage, input: recording.stages[stage].inputs[0], weight: null })[pass];

/** @type {(owner: number, channel: number) => Child[]} */
export function channelText(owner, channel) {
  const name = channelNames(owner)?.[channel];
  return name ? [`channel ${channel} (`, named(name), ")"] : [`channel ${channel}`];
}

/** A place in a layer's output or, without an owner, among weights. @type {(owner: number | null, dims: Place, at: Place) => Child[]} */
export function barePlaceText(owner, dims, at) {
  const [filter, channel, y, x] = at;
  const pixel = dims[2] * dims[3] > 1 ? `, row ${y}, column ${x}` : "";
  if (owner === null) return [`filter ${filter}, channel ${channel}${pixel}`];
  const { sound } = recording;
  if (owner === 0 && sound) {
    const [frame, value] = featureAt(sound, offsetOf(dims, at));
    const what = sound.hertz
      ? `band ${value} (${Math.round(sound.hertz[value])} Hz)`
      : `coefficient ${value}`;
    return [`frame ${frame} (${rounded(sound.seconds[frame], 3)} s), ${what}`];
  }
  const token = recording.tokens[x];
  if (token !== undefined)
    return [`${dims[1] > 1 ? `channel ${channel}, ` : ""}step ${x}, token `, named(token)];
  const name = valueNames(owner)?.[offsetOf(dims, at)];
  if (name === undefined) return [...channelText(owner, channel), pixel];
  return [givesScores(owner) ? "class “" : "“", namedInColumn(name), "”"];
}

/** The same, with a mark if the value there was not measured. @type {typeof barePlaceText} */
export function placeText(owner, dims, at) {
  const isFilled = owner !== null && recording.stages[owner].origins?.[offsetOf(dims, at)];
  const mark = isFilled ? [" ", html("i", { class: "filled" }, "(filled in)")] : [];
  return [...barePlaceText(owner, dims, at), ...mark];
}

/** What each pass gives. */
export const passTitles = { forward: "Output", input: "Input gradient", weight: "Weight gradient" };
