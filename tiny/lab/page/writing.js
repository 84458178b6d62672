// Part 1 for a text model: what it writes now, and what it wrote earlier in its run.
import { countText } from "../../explain/page/curves.js";
import { byId, html } from "../../explain/page/dom.js";
import { setUpPicking, showAttention, showWriting, tokenNoun } from "./attention.js";
import { draftRows, stepOf } from "./drafts.js";
import { fileButton } from "./inputs.js";
import { commandLine, messageLines, showLines } from "./messages.js";
import { OpenedModel } from "./models.js";
import { coalesced } from "./remote.js";
import { promptWord, sampleOf, setSample } from "./samples.js";
import { flagWords } from "./settings.js";
import { chosen, listen, tell } from "./state.js";
import { readText } from "./text.js";
import { attendingAt, writingOf } from "./writer.js";

/** @import {Input} from "./inputs.js" */
/** @import {Model} from "./models.js" */
/** @import {Settings} from "./settings.js" */
/** @import {Writing} from "./writer.js" */

const [promptField, temperatureField, lengthField] = ["prompt", "temperature", "length"].map(
  (id) => /** @type {HTMLInputElement} */ (byId(id)),
);
/** While a run trains, it writes at most this often, so that there is time to read. */
const millisecondsToRead = 2000;

/**
 * The text that is shown. It stays with the file that wrote it, although its run may go on.
 * @type {{model: Model, file: Input, step: number | null, flags: string[], writing: Writing | null, time: number} | null}
 */
let shownText = null;
/** @type {number | null} the place of the token that the user has chosen */
let pickedPlace = null;
/** @type {number | null | undefined} the choice whose attention is shown */
let attendedPlace;
let writingSeed = 1;

const usualWriting = {
  prompt: "",
  temperature: temperatureField.defaultValue,
  seed: "1",
  length: lengthField.defaultValue,
};

const writingSettings = () => ({
  prompt: promptField.value,
  temperature: `${Number(temperatureField.value || usualWriting.temperature)}`,
  seed: `${writingSeed}`,
  length: lengthField.value || usualWriting.length,
});

/** The settings of the writing that a link must hold. @returns {Settings} */
export function changedWriting() {
  const usual = /** @type {Settings} */ (usualWriting);
  return Object.fromEntries(
    Object.entries(writingSettings()).filter(([name, value]) => value !== usual[name]),
  );
}

/** Throws for a setting that writing does not have. @param {Settings} changes from a link */
export function fillWriting(changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (name === "prompt" || (name in usualWriting && Number.isFinite(Number(value)))) continue;
    throw new Error(`The link has a setting that the lab does not know: ${name}:${value}`);
  }
  const { prompt, temperature, seed, length } = { ...usualWriting, ...changes };
  [promptField.value, temperatureField.value, lengthField.value] = [prompt, temperature, length];
  writingSeed = Number(seed);
  tell("writing");
}

/** The flags of `tiny generate`. The length comes last. */
function writingFlags() {
  const { prompt, ...numbers } = writingSettings();
  return [...(prompt ? [promptWord(prompt)] : []), ...flagWords(numbers)];
}

/** @param {Model} model @param {string[]} flags */
function needsNewText(model, flags) {
  if (shownText?.model !== model) return true;
  if (JSON.stringify(shownText.flags) !== JSON.stringify(flags)) return true;
  if (shownText.file === model.file || pickedPlace !== null) return false;
  return !model.isTraining || performance.now() - shownText.time > millisecondsToRead;
}

/** @param {Model} model @param {Input} file @param {string[]} flags */
async function writeNewText(model, file, flags) {
  const [step, pickedBefore] = [stepOf(model), pickedPlace];
  const { said, result: writing } = await writingOf(file, flags);
  const rows = writing && step ? await draftRows(model, step, flags.slice(0, -2)) : [];
  // If the user has just clicked in the old text, that text stays.
  if (model !== chosen || (pickedPlace !== null && pickedPlace !== pickedBefore)) return;
  shownText = { model, file, step, flags, writing, time: performance.now() };
  [pickedPlace, attendedPlace] = [null, undefined];
  showWriting(writing);
  showLines(byId("writing-messages"), messageLines(said));
  const when = step ? `This is its text after ${countText(step)} step${step > 1 ? "s" : ""}. ` : "";
  byId("writing-hint").textContent = writing
    ? `${when}Click a ${tokenNoun(writing)}, or use the arrow keys, to see its attention.`
    : "";
  byId("writing-command").textContent = commandLine(["generate", file.path, ...flags]);
  byId("latest-words").textContent = byId("written").textContent;
  byId("latest-text").hidden = !writing || !step;
  byId("draft-rows").replaceChildren(...rows);
  byId("drafts").hidden = rows.length === 0;
}

/** The page of part 4 grows with each token, so it gets at most 32 unless the user asks. @param {Writing} writing */
function endOfFirstWindow({ tokens }) {
  const first = tokens.findIndex(({ from }) => from !== null);
  return first + tokens.slice(first, first + 32).filter(({ from }) => from === first).length - 1;
}

/** Shows the attention of the chosen token. Part 4 follows that token, or else the start of the text. */
async function attendToPicked() {
  const [text, picked] = [shownText, pickedPlace];
  if (!text) return;
  const { model, file, writing } = text;
  attendedPlace = picked;
  if (!writing) return setSample(model, null);
  const place = picked ?? endOfFirstWindow(writing);
  const { said, result: attending } = await attendingAt(file, writing, place);
  if (text !== shownText) return;
  showAttention(attending && picked !== null ? { writing, place, attending } : null);
  showLines(byId("writing-messages"), messageLines(said));
  byId("other-pieces").hidden = !attending?.prompt || attending.is_prompt_exact;
  const prompt = attending?.prompt;
  if (sampleOf(model)?.prompt === prompt) return;
  setSample(model, prompt ? { path: "", files: {}, index: 0, prompt } : null);
}

const updateWriting = coalesced(async () => {
  const [model, file, flags] = [chosen, chosen?.file, writingFlags()];
  if (!model || !file || model.facts?.takes !== "text") return;
  if (needsNewText(model, flags)) await writeNewText(model, file, flags);
  if (attendedPlace !== pickedPlace) await attendToPicked();
  byId("older-text").hidden = pickedPlace === null || shownText?.file === chosen?.file;
});

/** @param {number | null} place */
function pickToken(place) {
  pickedPlace = place;
  updateWriting();
}

listen(["chosen"], () => {
  if (shownText && shownText.model !== chosen) {
    [shownText, pickedPlace] = [null, null];
    showWriting(null);
    for (const id of ["writing-messages", "writing-hint", "writing-command"]) {
      byId(id).replaceChildren();
    }
    for (const id of ["drafts", "older-text", "latest-text"]) byId(id).hidden = true;
  }
  byId("needs-text").hidden = !(chosen instanceof OpenedModel) || Boolean(chosen.facts?.has_ranges);
  byId("ranges-text").replaceChildren(html("bdi", {}, chosen?.data?.path ?? ""));
  updateWriting();
});

setUpPicking(() => pickedPlace, pickToken);
byId("newest-text").addEventListener("click", () => {
  byId("written").focus();
  pickToken(null);
});
byId("see-writing").addEventListener("click", () => byId("asking").scrollIntoView());
listen(["writing"], updateWriting);
byId("writing-form").addEventListener("input", () => tell("writing"));
byId("writing-form").addEventListener("submit", (event) => {
  event.preventDefault();
  ++writingSeed;
  tell("writing");
});
byId("open-ranges").replaceWith(
  fileButton(
    "Open a text…",
    async ([file]) => {
      const model = chosen;
      if (!model) return;
      model.data = (await readText(file)).input;
      attendedPlace = undefined; // a model with new data has no sample yet
      model.changed();
    },
    { id: "open-ranges-file" },
  ),
);
