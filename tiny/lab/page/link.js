// The page's state as the fragment of its URL:
//
//   #form=net:mlp&run=net:lenet&run=net:lenet,weight-bits:3&chosen=1&sample=5&mistake=truncation
import { checkedSettings } from "./settings.js";

/** @import {Settings} from "./settings.js" */

/**
 * @typedef {object} Link
 * @property {Settings} [form]
 * @property {Settings[]} runs
 * @property {string} chosen a run's number from 1, or 0 for the trained LeNet. It is "own" for a model
 *   that the link cannot hold. If it is empty, the last run is chosen.
 * @property {string} sample a number from 1, among the chosen model's own samples
 * @property {string} mistake
 * @property {Settings} writing the prompt and the other settings of a text model's writing
 */

/** @param {Settings} settings */
export function settingsText(settings) {
  const pairs = Object.entries(settings);
  return pairs.map((pair) => pair.map(encodeURIComponent).join(":")).join(",");
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new Error(`The link is damaged at ${text}`);
  }
}

/** @param {string} text */
function pairsIn(text) {
  const pairs = (text.match(/[^,]+/g) ?? []).map((pair) => pair.split(":").map(decoded));
  return Object.fromEntries(pairs.map(([name, value = ""]) => [name, value]));
}

/** @param {Required<Link>} link */
export function writeLink({ form, runs, writing, ...others }) {
  const choices = { ...others, writing: settingsText(writing) };
  const parts = [
    `form=${settingsText(form)}`,
    ...runs.map((run) => `run=${settingsText(run)}`),
    ...Object.entries(choices).flatMap(([name, value]) => (value ? [`${name}=${value}`] : [])),
  ];
  const fragment = `#${parts.join("&")}`;
  if (fragment !== location.hash) history.replaceState(null, "", fragment);
}

/**
 * Throws for a link that it does not understand.
 * @returns {Link}
 */
export function readLink() {
  /** @type {Link} */
  const link = { runs: [], chosen: "", sample: "", mistake: "", writing: {} };
  for (const part of location.hash.match(/[^#&]+/g) ?? []) {
    const [, key, value] = part.match(/^(\w+)=(.*)/) ?? [];
    if (key === "form") link.form = checkedSettings(pairsIn(value));
    else if (key === "run") link.runs.push(checkedSettings(pairsIn(value)));
    else if (key === "chosen" && /^(\d+|own)$/.test(value)) link.chosen = value;
    else if (key === "sample" && /^[1-9]\d{0,8}$/.test(value)) link.sample = value;
    else if (key === "mistake") link.mistake = value;
    else if (key === "writing") link.writing = pairsIn(value);
    else throw new Error(`The link has a part that the lab does not know: ${part}`);
  }
  return link;
}
