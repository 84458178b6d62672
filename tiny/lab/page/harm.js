// The harm that a classic mistake has done, in words and tables.
import { countText, withCount } from "../../explain/page/curves.js";
import { html, percent } from "../../explain/page/dom.js";
import { damageRow, damageTable, wrongSumView } from "./wrong_sum.js";

/**
 * As ../damage.cpp prints them.
 * @typedef {{name: string, pads: boolean, zero_point: number, sums: number, largest_sum: number, hit: number, changed: number, mean_error: number}} LayerDamage
 *
 * @typedef {object} PairedScores
 * @property {string} right
 * @property {string} mistaken
 * @property {number} error the total, without the mistake
 * @property {number} worse how many samples or takes have a larger error with the mistake
 * @property {number} better
 * @property {number} rise of the total error
 * @property {number} chance that noise gives such a rise or fall
 *
 * @typedef {object} Damage
 * @property {number} samples
 * @property {boolean} was_trained_on
 * @property {string} why_unscored
 * @property {PairedScores} [scores]
 * @property {LayerDamage[]} layers
 * @property {import("./wrong_sum.js").WrongSum | null} example null if no code goes wrong
 */

/**
 * What was measured.
 * @typedef {object} Trial
 * @property {string} mistake
 * @property {string} task
 * @property {boolean} hasTakes
 * @property {string} file of the samples
 */

const noiseLevel = 0.05;
/** Shares of the error. A large rise is never called noise. */
const [smallRise, largeRise] = [0.02, 0.25];

/** @param {Trial} trial */
const sampleNoun = ({ task }) => (task === "generate" ? "test passage" : "test sample");

/**
 * A headline, and what follows from it. A mistake is never called a gain.
 * @param {PairedScores} scores
 */
export function harmVerdict({ error, rise, chance }) {
  const stillWrong = "The codes are wrong all the same, so a score cannot prove a kernel right.";
  if (rise === 0) return ["The score does not show the mistake.", stillWrong];
  if (chance < noiseLevel && rise > 0) {
    const headline = `The harm is real${rise < smallRise * error ? ", but small" : ""}.`;
    return [headline, "That is too rare for noise."];
  }
  if (chance < noiseLevel) {
    return [
      "This is luck, and no gain.",
      `That is rare, so the mistake probably offsets an error that this model has already. ${stillWrong}`,
    ];
  }
  if (rise < 0) return ["This is only noise, and no gain.", stillWrong];
  if (rise <= largeRise * error) return ["This loss may be only noise.", stillWrong];
  return [
    "The loss is large, but it comes from few samples.",
    "So the test cannot rule out chance. It needs more samples for that.",
  ];
}

/** @param {PairedScores} scores @param {Trial} trial */
function pairedTestView(scores, trial) {
  const { worse, better, chance } = scores;
  const noun = trial.hasTakes ? "test take" : sampleNoun(trial);
  const [headline, meaning] = harmVerdict(scores);
  if (worse + better === 0) return { headline, test: meaning };
  const changes =
    trial.task === "classify" && !trial.hasTakes
      ? `It makes ${withCount(worse, "right answer")} wrong, and ${withCount(better, "wrong answer")} right.`
      : `It makes ${withCount(worse, noun)} worse, and ${countText(better)} better.`;
  const often = chance < 0.001 ? "under 0.1%" : percent(chance);
  const coin = `If a coin chose the direction of each change, ${often} of all tries would give a difference at least this large.`;
  return { headline, test: [changes, ...(scores.rise === 0 ? [] : [coin]), meaning].join(" ") };
}

/** Whether padding is harmless only because the zero point is 0. @param {LayerDamage[]} layers */
export function padsWithZero(layers) {
  const padded = layers.filter(({ pads }) => pads);
  return padded.length > 0 && padded.every(({ zero_point }) => zero_point === 0);
}

/** Why no code has changed. @param {LayerDamage[]} layers @param {string} mistake */
export function whyHarmless(layers, mistake) {
  if (layers.length === 0) return "This model has no convolution and no fully connected layer.";
  if (layers.some(({ hit }) => hit > 0)) {
    return "The mistake does happen, but rounding and clamping give the right codes for these samples. Other samples may go wrong.";
  }
  if (mistake === "accumulator") {
    const largest = Math.max(...layers.map(({ largest_sum }) => largest_sum));
    return `Every finished sum fits into 16 bits: the largest has the size ${largest}. Other samples may give larger sums.`;
  }
  if (mistake === "truncation") return "For these samples, rounding down was right each time.";
  if (!layers.some(({ pads }) => pads)) return "No convolution of this model has padding.";
  return padsWithZero(layers)
    ? "Each padded input has the zero point 0 here, so the byte 0 happens to be right. That is usual after a ReLU, and for pixels from 0 to 1. So this mistake is hard to find."
    : "In this model, the padded terms add nothing to any sum.";
}

/** @param {LayerDamage[]} layers @param {string} mistake */
function layersView(layers, mistake) {
  // A share is not rounded to 100% unless it is that.
  /** @type {(part: number, all: number) => string} */
  const share = (part, all) => percent(part < all ? Math.min(part / all, 0.999) : 1);
  /** @type {Record<string, [string, string, (layer: LayerDamage) => string | number]>} */
  const columns = {
    accumulator: ["sums that overflow", "largest sum", (layer) => layer.largest_sum],
    truncation: ["sums rounded wrongly", "mean error, in codes", (it) => it.mean_error.toFixed(2)],
    padding: [
      "sums that go wrong",
      "input's zero point",
      (it) => (it.pads ? it.zero_point : "no padding"),
    ],
  };
  const [hitHeading, ownHeading, ownCell] = columns[mistake];
  const rows = layers.map((layer) => {
    const { name, sums, hit, changed } = layer;
    const count = html("small", {}, hit > 0 ? `\n(${countText(hit)})` : "");
    const hits = html("span", {}, share(hit, sums), count);
    return damageRow(name, [hits, share(changed, sums), ownCell(layer)]);
  });
  return [
    html("h3", {}, "In each layer"),
    damageTable("layer-damage", ["layer", hitHeading, "codes that change", ownHeading], rows),
    html(
      "small",
      {},
      "A code can also change because an earlier layer has gone wrong. A wrong sum can still give the right code, for example where a ReLU cuts it off.",
    ),
  ];
}

/**
 * @param {Damage} damage
 * @param {Trial} trial
 * @returns {{summary: HTMLElement[], details: HTMLElement[]}}
 */
export function harmView(
  { samples, was_trained_on, why_unscored, scores, layers, example },
  trial,
) {
  const noun = scores ? sampleNoun(trial) : "sample";
  const paired = scores && example ? pairedTestView(scores, trial) : null;
  const headline = paired?.headline ?? (example ? "Some codes go wrong." : "No harm done.");
  const lines = [
    scores &&
      `On ${withCount(samples, noun)}, the frozen model has ${scores.right}. With the mistake, it has ${scores.mistaken}.`,
    paired?.test,
    !example && whyHarmless(layers, trial.mistake),
    was_trained_on && "The model has learned from these samples, so its score is too good.",
    !scores &&
      (samples === 1
        ? `This was measured on ${trial.file} alone, so there is no score.`
        : `This was measured on ${withCount(samples, noun)}. There is no score: ${why_unscored}.`),
  ];
  const summary = [
    html("p", {}, html("b", {}, headline)),
    ...lines.flatMap((line) => (line ? [html("p", {}, line)] : [])),
  ];
  const sample = samples === 1 ? trial.file : `${noun} ${(example?.sample ?? 0) + 1}`;
  const details = [
    ...(example ? wrongSumView(example, sample) : []),
    ...(layers.length > 0 ? layersView(layers, trial.mistake) : []),
  ];
  return { summary, details };
}
