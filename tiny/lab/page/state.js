// The list of models, and which one is chosen. The parts of the page listen to it, and redraw
// themselves.
import { byId } from "../../explain/page/dom.js";
import { settingsText } from "./link.js";
import { Run } from "./models.js";
import { checkedSettings, kindOf, settingsName } from "./settings.js";
import { sourceOf } from "./sources.js";

/** @import {Input} from "./inputs.js" */
/** @import {Model} from "./models.js" */
/** @import {Settings} from "./settings.js" */

/**
 * What has changed:
 *   models    the list, or any model in it
 *   chosen    which model is chosen, or the chosen model itself
 *   sample    the sample that a model is asked about
 *   answer    the answer that is shown
 *   mistake   the classic mistake that is made
 *   form      the form, or the data that it offers
 *   writing   the prompt, or another setting of a text model's writing
 * @typedef {"models" | "chosen" | "sample" | "answer" | "mistake" | "form" | "writing"} News
 */

const mostRuns = 12;
const newsroom = new EventTarget();

/** @type {(kinds: News[], listener: () => void) => void} */
export function listen(kinds, listener) {
  for (const kind of kinds) newsroom.addEventListener(kind, listener);
}

/** @param {News[]} kinds */
export function tell(...kinds) {
  for (const kind of kinds) newsroom.dispatchEvent(new Event(kind));
}

/** @type {Model[]} */
export const models = [];
/** @type {Model | null} */
export let chosen = null;
export const mistakeChoice = /** @type {HTMLSelectElement} */ (byId("mistake"));

export const allRuns = () => models.filter((model) => model instanceof Run);

/** @param {Model | null} model */
export function choose(model) {
  chosen = model;
  tell("chosen");
}

/** Adds the model under a name that no other has, and chooses it. @param {Model} model */
export function addModel(model) {
  const { name } = model;
  const isTaken = () => models.some((other) => other.name === model.name);
  for (let copy = 2; isTaken(); ++copy) model.name = `${name} (${copy})`;
  models.push(model);
  model.addEventListener("change", () => {
    tell("models");
    if (model === chosen) tell("chosen");
  });
  tell("models");
  choose(model);
}

/** @param {Model} model */
export function removeModel(model) {
  if (model instanceof Run) model.end();
  models.splice(models.indexOf(model), 1);
  tell("models");
  if (model === chosen) choose(models.at(-1) ?? null);
}

/**
 * Starts a run, and chooses it. An equal run would give the same numbers, so if there is one, that one
 * is chosen. Only a run that is to be watched step by step repeats a run that is over.
 * @param {Settings} flags
 * @param {{data?: Input | null, start?: Input | null, name?: string, isPaused?: boolean}} how
 */
export function startRun(flags, how = {}) {
  const { start = null, name = settingsName(flags), isPaused = false } = how;
  const data = how.data ?? sourceOf(kindOf(flags)).find(flags.data);
  const isSame = (/** @type {Run} */ other) =>
    settingsText(other.flags) === settingsText(flags) &&
    other.data === data &&
    other.start === start &&
    !(isPaused && other.phase === "over");
  const same = allRuns().find(isSame);
  if (same) return (choose(same), same);

  const styles = allRuns().map(({ style }) => style);
  if (styles.length >= mostRuns) {
    throw new Error(`The lab keeps ${mostRuns} runs; remove one first`);
  }
  const run = Object.assign(new Run(name, flags, start), { isPaused });
  while (styles.includes(run.style)) ++run.style;
  addModel(run);
  if (data) run.begin(data);
  return run;
}

/**
 * Trains the model's own network on its own data, once as it was and once with changed settings.
 * @param {Model} model it must have `settings`
 * @param {Settings} changes
 */
export function startVariant({ settings, data }, changes) {
  startRun({ ...settings }, { data });
  startRun(checkedSettings({ ...settings, ...changes }), { data });
}

/** Call this when the user has opened a file that a link may have named. */
export function beginWaitingRuns() {
  for (const run of allRuns().filter(({ phase }) => phase === "needs data")) {
    const data = sourceOf(kindOf(run.flags)).find(run.flags.data);
    if (data) run.begin(data);
  }
}
