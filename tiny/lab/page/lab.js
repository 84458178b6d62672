// The lab's state, and the connections between its parts.
import { learningPlots, lostPlots, rangePlots } from "../../explain/page/curves.js";
import { byId, html } from "../../explain/page/dom.js";
import { showAnswer } from "./answer.js";
import { modelCard } from "./cards.js";
import { showDamage } from "./damage.js";
import { isFollowing, offerTargets, showExplored } from "./follow.js";
import { readLink, settingsText, writeLink } from "./link.js";
import { announce, commandLine, problemLine } from "./messages.js";
import { Model, Run, filesOf } from "./models.js";
import { clearPad, padPicture, setUpPad } from "./pad.js";
import { RemoteCore, bundle, coalesced, startingKit, unpacked } from "./remote.js";
import {
  checkedSettings,
  fillForm,
  fitFormToData,
  learningSettings,
  offerTable,
  readForm,
  settingsForm,
  trainWords,
} from "./settings.js";

/** @typedef {import("./models.js").Input} Input */
/** @typedef {import("./answer.js").Sample} Sample */

const [mostRuns, mostBytes] = [12, 100_000_000];
const testDigits = "data/sample/test-images-idx3-ubyte.gz";
const mistakeChoice = /** @type {HTMLSelectElement} */ (byId("mistake"));

/** @type {Map<Model, ReturnType<typeof modelCard>>} */
const cards = new Map();
/** @type {Map<string, Input>} by path */
const tables = new Map([["data/cells.csv", { path: "data/cells.csv" }]]);
/** @type {Model | null} */
let chosen = null;
/** @type {Sample | null} */
let picture = { path: testDigits, index: 1 }; // the first is hard to read
/** @type {Map<Model, Sample>} for models that are asked about rows, and not about the picture */
const rows = new Map();

const allRuns = () => [...cards.keys()].filter((model) => model instanceof Run);
const unfinishedRuns = () =>
  allRuns().filter(({ phase }) => phase === "preparing" || phase === "under way");
const currentSample = () => (chosen && rows.get(chosen)) ?? picture;

// The views. Each redraws itself from the state above.

const updateAnswer = coalesced(async () => {
  const [model, sample] = [chosen, currentSample()];
  const answer = await showAnswer(model?.file ?? null, sample, mistakeChoice.value);
  if (sample && answer) sample.index = Math.min(sample.index, answer.samples - 1);
  const name = sample?.path === testDigits ? "Test digit" : (sample?.path ?? "");
  const place = answer && answer.samples > 1 ? `: ${answer.index + 1} of ${answer.samples}` : "";
  byId("sample-name").textContent = name + place;
  byId("other-samples").hidden = Boolean(answer) || !model?.blob || sample?.path !== testDigits;
  byId("drawing").hidden = byId("clear").hidden = Boolean(model?.table);
  if (answer) offerTargets(answer, Boolean(model?.isFrozen));
  if (answer && isFollowing() && !model?.isTraining) followSoon();
});

const updateDamage = coalesced(() => {
  const table = chosen && (chosen.table ?? rows.get(chosen));
  return showDamage(chosen?.file ?? null, table ?? null, mistakeChoice.value);
});

const updateExplored = coalesced(async () => {
  const sample = currentSample();
  if (chosen?.blob && sample) await showExplored(chosen, sample);
});

let followTimer = 0;
function followSoon() {
  clearTimeout(followTimer);
  followTimer = window.setTimeout(updateExplored, 400);
}

const updatePlots = coalesced(async () => {
  await new Promise(requestAnimationFrame);
  const runs = allRuns().flatMap(({ name, style, record }) =>
    record ? [{ name, style, record }] : [],
  );
  const inside = /** @type {HTMLDetailsElement} */ (byId("inside"));
  inside.hidden = runs.length === 0;
  byId("learning").replaceChildren(...learningPlots(runs));
  byId("ranges").replaceChildren(...(inside.open ? rangePlots(runs) : []));
  byId("lost").replaceChildren(...(inside.open ? lostPlots(runs) : []));
  await new Promise((resolve) => setTimeout(resolve, 200));
});

function updateRunControls() {
  const runs = unfinishedRuns();
  byId("all-runs").hidden = runs.length === 0;
  byId("pause-all").textContent = runs.every((run) => run.isPaused) ? "Continue all" : "Pause all";
  // The chosen model's card may be scrolled out of view, so its status is repeated here.
  const status = chosen instanceof Run ? [html("bdi", {}, `${chosen.name}: ${chosen.status}`)] : [];
  const problems = chosen?.failure ? [problemLine(chosen.failure)] : [];
  byId("chosen-status").replaceChildren(...status, ...problems);
}

function updateSettings() {
  const form = readForm();
  byId("command").textContent = commandLine(trainWords(form));
  const runs = allRuns().flatMap((run) => (run.start ? [] : [run.settings])); // a link has no files
  writeLink({ form, runs, mistake: mistakeChoice.value });
}

function updateChosen() {
  byId("chosen-name").textContent = chosen?.name ?? "";
  updateRunControls();
  updateAnswer();
  updateDamage();
}

// What changes the state.

/** @param {Model | null} model */
function choose(model) {
  chosen = model;
  const card = model && cards.get(model);
  if (card) card.choice.checked = true;
  updateChosen();
}

/** @param {Model} model */
function addModel(model) {
  const made = model instanceof Run ? model.settings : {};
  const card = modelCard(model, {
    choose: () => choose(model),
    remove: () => removeModel(model),
    learn: () => addRun(learningSettings(model.path, made), false, model.file),
  });
  cards.set(model, card);
  byId("models").append(card.element);
  model.addEventListener("change", () => {
    if (model === chosen) updateChosen();
    updateRunControls();
    updatePlots();
  });
  choose(model);
}

/** @param {Model} model */
function removeModel(model) {
  if (model instanceof Run) model.end();
  cards.get(model)?.element.remove();
  cards.delete(model);
  rows.delete(model);
  if (model === chosen) choose([...cards.keys()].pop() ?? null);
  byId("models").focus();
  updateRunControls();
  updatePlots();
  updateSettings();
}

function beginWaitingRuns() {
  for (const run of allRuns().filter(({ phase }) => phase === "needs table")) {
    const table = tables.get(run.settings.data);
    if (table) rows.set(run, { ...table, index: 0 });
    if (table || !run.settings.data) run.begin(table ?? null);
  }
}

/**
 * @param {import("./settings.js").Settings} settings
 * @param {boolean} isPaused
 * @param {Input | null} start
 */
function addRun(settings, isPaused = false, start = null) {
  const styles = allRuns().map(({ style }) => style);
  if (styles.length >= mostRuns)
    throw new Error(`The lab keeps ${mostRuns} runs; remove one first`);
  let style = 0;
  while (styles.includes(style)) ++style;
  addModel(new Run(settings, style, isPaused, start));
  beginWaitingRuns();
  updateSettings();
}

/** Starts the chosen model's run again, and a second run with changed settings. @param {Record<string, string>} changes */
function addVariant(changes) {
  const settings = chosen instanceof Run && !chosen.start ? chosen.settings : readForm();
  addMissingRuns([settings, checkedSettings({ ...settings, ...changes })]);
}

/** @param {import("./settings.js").Settings[]} wanted */
function addMissingRuns(wanted) {
  for (const settings of wanted) {
    const same = allRuns().find((run) => settingsText(run.settings) === settingsText(settings));
    if (same) choose(same);
    else addRun(settings);
  }
}

function followLink() {
  try {
    const { form, runs, mistake } = readLink();
    if (![...mistakeChoice.options].some(({ value }) => value === mistake)) {
      throw new Error(`The link has a mistake that the lab does not know: ${mistake}`);
    }
    if (form) fillForm(form);
    mistakeChoice.value = mistake;
    addMissingRuns(runs);
  } finally {
    updateSettings();
    updateChosen();
  }
}

/** @param {Sample | null} sample */
function setPicture(sample) {
  picture = sample;
  if (chosen && !chosen.table) rows.delete(chosen);
  updateAnswer();
}

/** @param {number} by */
function turnSample(by) {
  const sample = currentSample();
  if (sample && (sample !== picture || sample.path === testDigits)) {
    sample.index = Math.max(0, sample.index + by);
    return updateAnswer();
  }
  clearPad();
  setPicture({ path: testDigits, index: 0 });
}

/** @param {Input} input */
async function openModel(input) {
  const core = new RemoteCore();
  const words = ["summary", input.path, "--json"];
  const said = await core.call("ask", [words], filesOf(input), []).finally(() => core.close());
  if (said.failure) throw new Error(said.failure);
  const model = new Model(input.path, input.path);
  addModel(Object.assign(model, { blob: input.blob, isFrozen: JSON.parse(said.lines[0]).frozen }));
}

/** @param {Input} input */
function openTable(input) {
  tables.set(input.path, input);
  offerTable(input.path);
  if (readForm().data !== input.path) fillForm(checkedSettings({ data: input.path }));
  beginWaitingRuns();
  updateSettings();
}

/** @param {Input} input */
function openSample(input) {
  if (chosen && !/\.(png|jpe?g|gif|bmp|p[gp]m|webp|hei[cf]|avif|tiff?|svg)$/i.test(input.path)) {
    rows.set(chosen, { ...input, index: 0 });
    return updateChosen();
  }
  if (chosen?.table) throw new Error(`${chosen.name} takes rows of a table, and not pictures`);
  clearPad();
  setPicture({ ...input, index: 0 });
}

/**
 * @param {File} file
 * @param {(input: Input) => unknown} open
 */
async function openFile(file, open) {
  if (file.size > mostBytes) {
    throw new Error(`${file.name}: it is over the lab's limit of ${mostBytes / 1e6} MB`);
  }
  byId("alert").hidden = true;
  // Copy the file, because it may change on the disk. A name must not look like an option.
  const blob = new Blob([await file.arrayBuffer()]);
  await open({ path: file.name.replace(/^-/, "./-"), blob });
}

// The controls. An error that a control throws is shown on the page.

for (const kind of /** @type {const} */ (["error", "unhandledrejection"])) {
  addEventListener(kind, (event) => {
    event.preventDefault();
    announce("reason" in event ? event.reason : (event.error ?? event.message));
  });
}
addEventListener("hashchange", followLink);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  for (const file of event.dataTransfer?.files ?? []) {
    const isTable = /\.(csv|tsv|txt|data|xlsx?|ods)(\.gz)?$/i.test(file.name);
    openFile(
      file,
      /\.(tiny|json|onnx)$/i.test(file.name) ? openModel : isTable ? openTable : openSample,
    );
  }
});

const openers = { "open-model": openModel, "open-table": openTable, "open-sample": openSample };
for (const [id, open] of Object.entries(openers)) {
  const picker = /** @type {HTMLInputElement} */ (byId(`${id}-file`));
  byId(id).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    for (const file of picker.files ?? []) openFile(file, open);
    picker.value = "";
  });
}

const clicks = {
  clear: () => (clearPad(), setPicture(null)),
  previous: () => turnSample(-1),
  next: () => turnSample(1),
  "start-paused": () => settingsForm.reportValidity() && addRun(readForm(), true),
  "pause-all": () => {
    const pauses = unfinishedRuns().some((run) => !run.isPaused);
    for (const run of unfinishedRuns()) run.setPaused(pauses);
  },
  "step-all": () => unfinishedRuns().forEach((run) => run.step()),
  standardize: () => addVariant({ scaling: "standard" }),
  "drop-master-weights": () => addVariant({ "no-master-weights": "on" }),
  follow: () => updateExplored().then(() => byId("explored").scrollIntoView()),
  dismiss: () => (byId("alert").hidden = true),
};
for (const [id, act] of Object.entries(clicks)) byId(id).addEventListener("click", act);

settingsForm.addEventListener("submit", (event) => {
  event.preventDefault();
  addRun(readForm());
});
settingsForm.addEventListener("input", ({ target }) => {
  if (/** @type {HTMLInputElement} */ (target).name === "data") {
    fitFormToData();
    fillForm(checkedSettings({ ...readForm(), net: readForm().data ? "mlp" : "lenet" }));
  }
  updateSettings();
});
mistakeChoice.addEventListener("change", () => (updateSettings(), updateChosen()));
byId("targets").addEventListener("change", () => isFollowing() && updateExplored());
byId("inside").addEventListener("toggle", updatePlots);
setUpPad(() => setPicture({ path: "drawing.png", blob: padPicture(), index: 0 }));

await startingKit.catch((error) => {
  throw new Error(`This browser cannot run the lab, which needs WebAssembly with SIMD (${error})`);
});
const { words: firstWords, record: firstRecord, model: firstModel } = bundle.trained;
const first = { words: firstWords, record: firstRecord, blob: await unpacked(firstModel) };
addModel(Object.assign(new Model("A trained LeNet", "lenet.tiny"), first));
fitFormToData();
followLink();
