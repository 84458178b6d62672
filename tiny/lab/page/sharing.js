// Keeps the page and its link equal, and asks before the page closes on something that the link lacks.
import { isBundled } from "./inputs.js";
import { readLink, writeLink } from "./link.js";
import { Run } from "./models.js";
import { sampleIn, sampleOf, setSample } from "./samples.js";
import { fillForm, kindOf, readForm } from "./settings.js";
import { sourceOf, sources } from "./sources.js";
import { allRuns, choose, chosen, listen, mistakeChoice, models, startRun, tell } from "./state.js";
import { changedWriting, fillWriting } from "./writing.js";

/** Whether its settings are enough to make the run again. @param {Run} run */
function isInLink({ settings, data }) {
  if (!settings) return false;
  return !data || isBundled(data) || Boolean(sourceOf(kindOf(settings)).waitsForFiles);
}

/** The model that the page comes with, unless the user has removed it. */
const trainedModel = () => models.find((model) => model.settings && !(model instanceof Run));

function updateLink() {
  const runs = allRuns().filter(isInLink);
  const number = [trainedModel(), ...runs].findIndex((model) => model === chosen);
  const place = chosen && number >= 0 ? sampleOf(chosen)?.place : undefined;
  writeLink({
    form: readForm(),
    runs: runs.map(({ flags }) => flags),
    chosen: number >= 0 ? `${number}` : chosen ? "own" : "",
    sample: place === undefined ? "" : `${place + 1}`,
    mistake: mistakeChoice.value,
    writing: number >= 0 && chosen?.settings?.kind === "text" ? changedWriting() : {},
  });
}

/** Throws if the page cannot show what the link's sender saw. */
export function followLink() {
  try {
    const link = readLink();
    if (![...mistakeChoice.options].some(({ value }) => value === link.mistake)) {
      throw new Error(`The link has a mistake that the lab does not know: ${link.mistake}`);
    }
    if (link.form) fillForm(link.form);
    const runs = link.runs.map((settings) => startRun(settings));
    if (link.chosen === "own") {
      mistakeChoice.value = "";
      throw new Error(
        "This link was made while a model was chosen that a link cannot hold, such as an opened file. Open that model to see the same answers",
      );
    }
    if (link.chosen) {
      const wanted = [trainedModel(), ...runs][Number(link.chosen)];
      if (!wanted)
        throw new Error(`The link chooses a model that is not here: chosen=${link.chosen}`);
      choose(wanted);
    }
    if (chosen?.settings?.kind === "text") fillWriting(link.writing);
    else if (link.sample && chosen?.data)
      setSample(chosen, sampleIn(chosen.data, Number(link.sample) - 1));
    mistakeChoice.value = link.mistake;
  } finally {
    tell("form", "mistake");
  }
}

/** Call this just before the first link is followed, because it would replace that link. */
export function keepLinkUpToDate() {
  listen(["models", "chosen", "sample", "mistake", "form", "writing"], updateLink);
  addEventListener("hashchange", followLink);
}

addEventListener("beforeunload", (event) => {
  const isUnsaved = (/** @type {Run} */ run) => !isInLink(run) && run.file !== run.saved;
  const hasData = [...sources.values()].some((source) => source.hasUnsaved?.());
  if (hasData || allRuns().some(isUnsaved)) event.preventDefault();
});
