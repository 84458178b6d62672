// The page of one training run: what happened, and its plots.
import {
  countText,
  eventSigns,
  learningPlots,
  lossText,
  lostPlots,
  rangePlots,
  scoredEpoch,
  scoreText,
  statusKind,
  statusText,
  testMeasures,
} from "./curves.js";
import { byId, html } from "./dom.js";

/** @import {Reading, RunRecord} from "./curves.js" */

/** @type {RunRecord} */
const report = JSON.parse(byId("data").textContent ?? "");

/** Such as "batch 17 of epoch 3". @param {number} step */
function placeOf(step) {
  const epoch = `epoch ${countText(Math.ceil(step / report.epoch_batches))}`;
  const batch = step % report.epoch_batches;
  return batch === 0 ? epoch : `batch ${countText(batch)} of ${epoch}`;
}

/** @param {RunRecord["resumed"][0]} resumption */
function resumedText({ step, recorded }) {
  const resumed = `${eventSigns.resumed} Resumed after ${placeOf(step)}.`;
  if (recorded === step) return resumed;
  return recorded === 0
    ? `${resumed} What came before is missing: this file did not contain a report of the same run.`
    : `${resumed} What came between is missing: the earlier report ended with ${placeOf(recorded)}.`;
}

function patienceText() {
  const { status, patience, kept_epoch, epochs_done, epochs } = report;
  if (kept_epoch === 0) return "";
  const split = epochs.some((epoch) => epoch.validation_loss === null) ? "training" : "validation";
  const best = `Epoch ${countText(kept_epoch)} had the lowest ${split} loss`;
  if (status === "running") return `${best} so far.`;
  const kept = `${eventSigns.kept} ${best}, so its model is kept.`;
  const ranOut = epochs_done - kept_epoch >= patience;
  return ranOut ? `${kept} The run ended because its patience of ${patience} ran out.` : kept;
}

// The page cannot know whether a run continues or was killed, so it shows the time of its file.
function reloadLine() {
  const button = html("button", {}, "Reload");
  button.onclick = () => location.reload();
  const written = new Date(document.lastModified).toLocaleString();
  const words = `As of ${written}. If reloading never changes this time, the run was killed. `;
  return html("p", {}, words, button);
}

function showOutcome() {
  const { message, warnings } = report;
  const status = statusKind(report);
  const sign = { running: "…", finished: "✓", warned: "⚠", ...eventSigns }[status];
  const score = scoreText(report);
  const lines = [
    message,
    score && `Epoch ${countText(scoredEpoch(report)?.epoch ?? 0)} scored ${score}.`,
    patienceText(),
    ...report.resumed.map(resumedText),
  ];
  byId("outcome").className = status;
  byId("outcome").append(
    html("h2", {}, html("span", { "aria-hidden": "true" }, `${sign} `), statusText(report)),
    ...warnings.map((text) =>
      html("p", { class: "warning" }, html("b", {}, "Warning:"), ` ${text}.`),
    ),
    ...lines.filter((line) => line !== "").map((line) => html("p", {}, line)),
    ...(status === "running" ? [reloadLine()] : []),
  );
}

function showEpochs() {
  const { epochs } = report;
  const measure = testMeasures[report.task];
  const columns = /** @type {const} */ ([
    ["epoch", "epoch", countText],
    ["loss", "training loss", lossText],
    ["validation_loss", "validation loss", lossText],
    ["score", `test ${measure.name}`, measure.text],
  ]).filter(([key]) => epochs.some((epoch) => epoch[key] !== null));
  /** @type {(value: Reading, write: typeof lossText) => HTMLElement} */
  const cell = (value, write) => html("td", {}, value === null ? "" : write(value));
  const rows = epochs.map((epoch) =>
    html("tr", {}, ...columns.map(([key, , write]) => cell(epoch[key], write))),
  );
  const heads = columns.map(([, name]) => html("th", { scope: "col" }, name));
  byId("epochs").append(html("thead", {}, html("tr", {}, ...heads)), html("tbody", {}, ...rows));
  byId("numbers").hidden = epochs.length === 0;
  byId("thinned").hidden = epochs.every(({ epoch }, i) => epoch === epochs[0].epoch + i);
}

const inIntegers = report.arithmetic === "integer";
document.title = `${statusText(report)} · ${report.title} · tiny train`;
byId("heading").append(
  "Training ",
  html("bdi", {}, report.title),
  ` in ${inIntegers ? "integers" : report.arithmetic}`,
);
showOutcome();
showEpochs();
const onlyRun = [{ name: report.title, style: 0, record: report }];
byId("learning").append(...learningPlots(onlyRun));
byId("ranges").append(...rangePlots(onlyRun));
byId("lost").append(...lostPlots(onlyRun));
byId("unrounded").hidden = byId("lost").hasChildNodes() || inIntegers;
byId("in-integers").hidden = !inIntegers;
byId("scaled").hidden = !report.loss_name.startsWith("scaled");
byId("history").hidden = !byId("learning").hasChildNodes();
byId("nothing").hidden = byId("learning").hasChildNodes();
