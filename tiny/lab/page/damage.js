// Part 3: measures what a classic mistake does to the chosen model, and offers runs that show more.
import { byId, html } from "../../explain/page/dom.js";
import { needsRanges } from "./export.js";
import { harmView, padsWithZero } from "./harm.js";
import { fileButton, filesOf, isFolder } from "./inputs.js";
import { messageLines, showLines } from "./messages.js";
import { ImportedModel, OpenedModel, Run } from "./models.js";
import { RemoteCore } from "./remote.js";
import { sampleOf, setSample } from "./samples.js";
import { checkedSettings, kindOf } from "./settings.js";
import { dataName } from "./sources.js";
import { chosen, listen, mistakeChoice, startRun, startVariant, tell } from "./state.js";
import { readText } from "./text.js";

/** @import {Damage, Trial} from "./harm.js" */
/** @import {Input} from "./inputs.js" */
/** @import {Model} from "./models.js" */

/**
 * All that a result depends on. The samples are the model's data, or else the sample of part 1.
 * @typedef {{file: Input, samples: Input, isData: boolean, trial: Trial}} Question
 * @typedef {{question: Question, damage: Damage | null, summary: HTMLElement[], details: HTMLElement[]}} Finding
 */

/** By the model's file, and then by the mistake. @type {WeakMap<Input, Map<string, Finding>>} */
const findings = new WeakMap();
/** @type {{question: Question, core: RemoteCore} | null} */
let measuring = null;
/** @type {Finding | null} */
let shownFinding = null;

/**
 * The question about this model, or the reason why there is none.
 * @param {Model | null} model
 * @param {string} mistake
 * @returns {Question | string}
 */
function questionAbout(model, mistake) {
  if (!mistake) return "";
  if (!model) return "There is no model to make the mistake in. Train or open one in part 2.";
  const { file, facts, data } = model;
  if (model instanceof Run && model.phase === "needs data") return `${model.status}.`;
  if (model.isTraining) {
    return "The model is still changing. Its damage is measured when the run pauses or ends.";
  }
  if (!file || !facts) return "This card has no model to make the mistake in.";
  if (facts.needs_pixels) return "First choose this model's pixel values in part 1.";
  if (!data && facts.takes === "text") return "This model needs a text to be scored on.";
  if (!data && !facts.has_ranges) return `${needsRanges}.`;
  const samples = data ?? sampleOf(model);
  if (!samples) return "This model has no samples yet. Give it one, or a file of many, in part 1.";
  const trial = { mistake, task: facts.task, hasTakes: isFolder(samples), file: dataName(samples) };
  return { file, samples, isData: Boolean(data), trial };
}

/**
 * Whether two questions differ at most in the sample of part 1. A camera changes that all the time.
 * @type {(one: Question, other: Question) => boolean}
 */
const areAlike = (one, other) =>
  one.file === other.file &&
  one.trial.mistake === other.trial.mistake &&
  (one.samples === other.samples || (!one.isData && !other.isData));

/** @param {Question} question */
async function measureDamage(question) {
  const { file, samples, trial } = question;
  const words = ["damage", file.path, "--mistake", trial.mistake];
  if (samples.path) words.push("--data", samples.path);
  if (trial.hasTakes) words.push("--takes");
  const core = new RemoteCore();
  measuring = { question, core };
  const said = await core
    .call("ask", [words], filesOf(file, samples), [])
    .catch(({ message }) => ({ lines: [], failure: message }));
  if (measuring?.core !== core) return;

  /** @type {Damage | null} */
  const damage = said.failure ? null : JSON.parse(said.lines[0]);
  const view = damage
    ? harmView(damage, trial)
    : { summary: messageLines({ notes: [], failure: said.failure }), details: [] };
  const byMistake = findings.get(file) ?? new Map();
  findings.set(file, byMistake.set(trial.mistake, { question, damage, ...view }));
  stopMeasuring();
  updateDamage();
}

function stopMeasuring() {
  measuring?.core.close();
  measuring = null;
}

/** Shows what is known about the chosen model and mistake, and measures only what is not known. */
function updateDamage() {
  const asked = questionAbout(chosen, mistakeChoice.value);
  const question = typeof asked === "string" ? null : asked;
  const kept = question && findings.get(question.file)?.get(question.trial.mistake);
  const finding = kept && areAlike(kept.question, question) ? kept : null;
  const isWanted = question !== null && finding?.question.samples !== question.samples;
  if (measuring && !(isWanted && areAlike(measuring.question, question))) stopMeasuring();
  if (isWanted && !measuring) measureDamage(question);

  // The part keeps its height while it measures, so that the parts below it do not jump.
  const place = byId("damage");
  place.style.minHeight = isWanted ? `${place.offsetHeight}px` : "";
  place.ariaBusy = `${isWanted}`;
  const waiting = typeof asked === "string" ? asked : "Measuring…";
  showLines(byId("harm"), finding?.summary ?? (waiting ? [html("p", {}, waiting)] : []));
  if (finding !== shownFinding) byId("harm-details").replaceChildren(...(finding?.details ?? []));
  shownFinding = finding;
  fitMistakeControls(chosen, mistakeChoice.value);
}

/**
 * Shows only the explanations and the buttons that apply.
 * @param {Model | null} model
 * @param {string} mistake
 */
function fitMistakeControls(model, mistake) {
  for (const part of byId("mistakes").querySelectorAll("[data-mistake]")) {
    part.toggleAttribute("hidden", part.getAttribute("data-mistake") !== mistake);
  }
  const [facts, damage] = [model?.facts, shownFinding?.damage];
  const isText = facts?.takes === "text";
  const settings = model?.file ? model.settings : null;
  const lacksMasters = Boolean(model?.settings?.["no-master-weights"]);
  const layers = damage?.layers ?? [];
  const shown = {
    "pause-for-damage": mistake && model?.isTraining,
    "open-scored-text": mistake && isText && model instanceof OpenedModel,
    "new-ranges": damage && !facts?.has_ranges,
    "unsigned-codes": damage && mistake === "padding" && model instanceof ImportedModel,
    "writes-right": damage && isText,
    "other-zero":
      settings &&
      kindOf(settings) === "digits" &&
      !settings.scaling &&
      layers[0]?.pads &&
      padsWithZero(layers),
    "has-no-masters": lacksMasters,
    "drop-masters": settings && !lacksMasters && settings.arithmetic !== "integer",
  };
  for (const [id, applies] of Object.entries(shown)) byId(id).hidden = !applies;
}

listen(["chosen", "sample", "mistake"], updateDamage);
mistakeChoice.addEventListener("change", () => tell("mistake"));
byId("pause-for-damage").addEventListener("click", () => {
  if (chosen instanceof Run) chosen.setPaused(true);
});
byId("open-scored-text").append(
  fileButton(
    "Open a text to score…",
    async ([file]) => {
      const model = chosen;
      if (!model) return;
      const { input } = await readText(file);
      const sample = sampleOf(model);
      model.data = input;
      setSample(model, sample);
      model.changed();
    },
    { id: "open-scored-text-file" },
  ),
);
byId("standardize").addEventListener("click", () => {
  if (!chosen?.settings) return;
  startRun(checkedSettings({ ...chosen.settings, scaling: "standard" }), { data: chosen.data });
});
byId("drop-master-weights").addEventListener("click", () => {
  if (chosen?.settings) startVariant(chosen, { "no-master-weights": "on" });
});
