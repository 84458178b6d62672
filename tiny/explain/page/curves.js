// Training runs as plots and in words, for the report and for the lab. Several can share a plot.
import { Plot, tickText } from "./charts.js";
import { extent, figure, html, percent, svg } from "./dom.js";

/** @import {PlotAxis} from "./charts.js" */

/** @typedef {number | null} Reading null where it was not measured, or is not finite */
/** @typedef {{epoch: number, loss: Reading, validation_loss: Reading, score: Reading}} RunEpoch */

/**
 * What run_record.h describes.
 * @typedef {object} RunRecord
 * @property {string} title
 * @property {string} arithmetic
 * @property {string} loss_name
 * @property {"classify" | "reconstruct" | "regress" | "generate" | "segment"} task
 * @property {number} planned_epochs
 * @property {number} epoch_batches
 * @property {number} patience
 * @property {number} test_samples
 * @property {string[]} layers
 * @property {"running" | "finished" | "stopped" | "diverged"} status
 * @property {string} message
 * @property {string[]} warnings
 * @property {number} step
 * @property {number} epochs_done
 * @property {number} batches_done
 * @property {Reading} mean_loss
 * @property {number} kept_epoch
 * @property {{step: number, batches: number, loss: Reading,
 *   layers: [low: Reading, high: Reading, lost: Reading][]}[]} points
 * @property {RunEpoch[]} epochs
 * @property {{step: number, recorded: number}[]} resumed
 */

/** @typedef {{name: string, style: number, record: RunRecord}} Run */

// Words. Numbers have the digits that the terminal gives them.

/** @param {number} count */
export const countText = (count) => count.toLocaleString("en");

/** @type {(count: number, noun: string) => string} */
export const withCount = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} value */
export const lossText = (value) => value.toPrecision(4);

/** @param {number} share */
function accuracyText(share) {
  const value = 100 * share;
  const isTieAboveEven = value % 0.5 === 0.125; // which C++ rounds down, and toFixed up
  return `${(isTieAboveEven ? value - 0.001 : value).toFixed(2)}%`;
}

/** How each task is scored. */
export const testMeasures = {
  classify: { name: "accuracy", text: accuracyText },
  regress: { name: "RMSE", text: lossText },
  reconstruct: { name: "mse", text: lossText },
  generate: { name: "loss", text: lossText },
  segment: { name: "mean IoU", text: lossText },
};

/** The signs that mark events in the plots. */
export const eventSigns = { resumed: "↻", kept: "★", stopped: "■", diverged: "✕" };

/** A run that finished with a warning must not look like a success. @param {RunRecord} record */
export const statusKind = ({ status, warnings }) =>
  status === "finished" && warnings.length > 0 ? "warned" : status;

/** @param {RunRecord} record */
export function statusText(record) {
  const { status, warnings, epochs_done, batches_done, planned_epochs, patience } = record;
  const verb = status[0].toUpperCase() + status.slice(1);
  const planned = `${patience > 0 ? "at most " : ""}${countText(planned_epochs)}`;
  if (status === "finished") {
    const finished = `Finished after ${withCount(epochs_done, "epoch")}`;
    return warnings.length > 0
      ? `${finished}, but with ${withCount(warnings.length, "warning")}`
      : finished;
  }
  if (batches_done > 0) {
    const batch = `${status === "diverged" ? "after" : "at"} batch ${countText(batches_done)}`;
    return `${verb} in epoch ${countText(epochs_done + 1)} of ${planned}, ${batch}`;
  }
  if (epochs_done === 0) return `${verb} at the start`;
  return status === "diverged"
    ? `Diverged in epoch ${countText(epochs_done + 1)} of ${planned}, in its first batch`
    : `${verb} after epoch ${countText(epochs_done)} of ${planned}`;
}

/** The epoch whose model is kept: the best if the run has patience, otherwise the latest. @param {RunRecord} record */
export function scoredEpoch({ epochs, kept_epoch, status }) {
  const keepsBest = kept_epoch > 0 && status !== "running";
  return keepsBest ? epochs.find(({ epoch }) => epoch === kept_epoch) : epochs.at(-1);
}

/** @param {RunRecord} record */
export function scoreText(record) {
  const score = scoredEpoch(record)?.score ?? null;
  if (score === null) return "";
  const { name, text } = testMeasures[record.task];
  const samples = withCount(record.test_samples, "test sample");
  return `${record.task === "classify" ? "" : `${name} `}${text(score)} on ${samples}`;
}

// A run's style is a colour, a dash pattern and a marker.

const markerPaths = [
  "M-4 0a4 4 0 0 0 8 0a4 4 0 0 0 -8 0",
  "M-4 -4h8v8h-8z",
  "M0 -5l5 9h-10z",
  "M0 -5l5 5l-5 5l-5 -5z",
  "M0 5l5 -9h-10z",
  "M-1.5 -5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
  "M5 0l-9 5v-10z", // one more than there are colours, so that 42 styles differ
];

/** @param {number} style */
const runClass = (style) => `run-${style % 6}`;

/** @param {number} style */
function runMarker(style) {
  const d = markerPaths[style % markerPaths.length];
  return svg("path", { class: `run-marker ${runClass(style)}`, d });
}

/** A piece of a run's curve, for a legend. @param {number} style */
export function swatch(style) {
  return svg(
    "svg",
    { class: "run-swatch", "aria-hidden": "true" },
    svg("line", { class: `run-line ${runClass(style)}`, x2: "100%", y1: "50%", y2: "50%" }),
    svg("svg", { x: "50%", y: "50%" }, runMarker(style)),
  );
}

// Plots.

/** @typedef {[epochs: number, value: number][]} RunCurve */

/**
 * What one run adds to one plot.
 * @typedef {object} RunDrawing
 * @property {Run} run
 * @property {string} title of the plot
 * @property {string} measure the title of its y axis. Drawings share a plot if both are the same.
 * @property {string} summary
 * @property {RunCurve[]} curves two are the ends of a band
 * @property {RunCurve} [faint] drawn behind
 * @property {boolean} [isByEpoch] then its points have markers
 * @property {boolean} [isShare] then it is shown in percent, up to 100
 */

/** @type {(points: [number, Reading][]) => RunCurve} */
const knownPoints = (points) => points.flatMap(([x, y]) => (y === null ? [] : [[x, y]]));

/** @type {(record: RunRecord, read: (point: RunRecord["points"][0]) => Reading) => RunCurve} */
const curveByBatch = ({ points, epoch_batches }, read) =>
  knownPoints(points.map((point) => [point.step / epoch_batches, read(point)]));

/** @type {(record: RunRecord, key: keyof RunEpoch) => RunCurve} */
const curveByEpoch = (record, key) =>
  knownPoints(record.epochs.map((it) => [endOfEpoch(record, it.epoch), it[key]]));

/** With --steps, the last epoch may be short. @type {(record: RunRecord, epoch: number) => number} */
const endOfEpoch = ({ step, epoch_batches }, epoch) => Math.min(epoch, step / epoch_batches);

/**
 * The parts of a curve, between the stretches of the run that were not recorded.
 * @param {RunCurve} curve
 * @param {RunRecord} record
 */
function unbrokenParts(curve, { resumed, epoch_batches }) {
  const gaps = resumed.filter(({ step, recorded }) => recorded < step);
  const ends = [...gaps.map(({ step }) => step / epoch_batches), Infinity];
  return ends.map((end, i) => curve.filter(([x]) => x > (ends[i - 1] ?? 0) && x <= end));
}

/** @param {RunRecord} record @returns {[keyof typeof eventSigns, number][]} in epochs */
function runEvents(record) {
  const { resumed, kept_epoch, status, step, epoch_batches } = record;
  /** @type {[keyof typeof eventSigns, number][]} */
  const events = resumed.map((it) => ["resumed", it.step / epoch_batches]);
  if (kept_epoch > 0 && status !== "running") events.push(["kept", endOfEpoch(record, kept_epoch)]);
  if (status === "stopped" || status === "diverged") events.push([status, step / epoch_batches]);
  return events;
}

/**
 * The values that the y axis must hold. Those of a run that diverged end at any size, and would
 * press all others into a flat line, so they may leave the plot.
 * @param {RunDrawing} drawing
 */
function valuesToHold({ run, curves, faint = [] }) {
  const lines = [...curves, faint].map((curve) => curve.map(([, y]) => y));
  if (run.record.status !== "diverged") return lines.flat();
  const firstsAndMedians = lines.flatMap((line) => {
    const sizes = line.map(Math.abs);
    return [sizes[0] ?? 0, sizes.sort((a, b) => a - b)[(sizes.length - 1) >> 1] ?? 0];
  });
  return lines.flat().filter((value) => Math.abs(value) <= 20 * Math.max(...firstsAndMedians));
}

/** From the first recorded batch to the latest. @param {RunDrawing[]} drawings @returns {PlotAxis} */
function epochAxis(drawings) {
  const [start, end] = extent(
    drawings.flatMap(({ run: { record } }) =>
      [(record.points[0]?.step ?? 1) - 1, record.step].map((step) => step / record.epoch_batches),
    ),
  );
  return { title: "epochs", ends: [Math.min(start, Math.ceil(end) - 1), end] };
}

/** @param {RunDrawing[]} drawings @returns {PlotAxis} */
function measureAxis(drawings) {
  const { measure: title, isShare, isByEpoch } = drawings[0];
  const values = drawings.flatMap(valuesToHold);
  if (isShare) return { title, unit: "%", ends: extent([...values, isByEpoch ? 99 : 0, 100]) };
  const [least, most] = extent(values.filter((value) => value > 0));
  if (isByEpoch && most > 1000 * least) return { title, isLog: true, ends: [least, most] };
  return { title, ends: extent([...values, 0]) };
}

/** @type {(plot: Plot, drawing: RunDrawing) => void} */
function drawRun(plot, { run: { record, style }, curves, faint = [], isByEpoch }) {
  /** @type {(kind: string, curve: RunCurve) => void} */
  const line = (kind, curve) => {
    for (const part of unbrokenParts(curve, record)) {
      if (part.length > 0) plot.stretch("polyline", `${kind} ${runClass(style)}`, part);
    }
  };
  if (curves.length === 2) {
    const [lows, highs] = curves.map((curve) => unbrokenParts(curve, record));
    lows.forEach((low, i) =>
      plot.stretch("polygon", `run-band ${runClass(style)}`, [...low, ...highs[i].reverse()]),
    );
  }
  line("run-line run-faint", faint);
  for (const curve of curves) {
    line("run-line", curve);
    const marked = isByEpoch && curve.length <= 20 ? curve : curve.slice(-1);
    for (const point of marked) plot.pin(runMarker(style), point);
  }
  for (const [event, at] of runEvents(record)) {
    plot.flag(`run-event ${runClass(style)}`, at, eventSigns[event]);
  }
}

/**
 * One figure for each title and measure.
 * @param {Run[]} runs
 * @param {(run: Run) => RunDrawing[]} drawingsOf
 */
function runFigures(runs, drawingsOf) {
  /** @type {Map<string, RunDrawing[]>} */
  const groups = new Map();
  for (const drawing of runs.flatMap(drawingsOf)) {
    const key = JSON.stringify([drawing.title, drawing.measure]);
    if (drawing.curves[0].length > 0) groups.set(key, [...(groups.get(key) ?? []), drawing]);
  }
  return [...groups.values()].map((drawings) => {
    const { title } = drawings[0];
    const plot = new Plot(`${title}, by epoch`, epochAxis(drawings), measureAxis(drawings));
    for (const drawing of drawings) drawRun(plot, drawing);
    const summaries = drawings.map(({ run, summary }) =>
      runs.length === 1
        ? html("span", {}, summary)
        : html(
            "span",
            { class: "run-key" },
            swatch(run.style),
            html("bdi", {}, run.name),
            `: ${summary}`,
          ),
    );
    return figure(plot.element, html("b", { dir: "auto" }, title), " ", ...summaries);
  });
}

/** The training loss, the test score and the validation loss. @param {Run[]} runs */
export function learningPlots(runs) {
  return runFigures(runs, (run) => {
    const { record } = run;
    const { name, text } = testMeasures[record.task];
    const isShare = record.task === "classify";
    /** @type {(key: keyof RunEpoch, write: (value: number) => string) => string} */
    const summaryOf = (key, write) => {
      const epoch = scoredEpoch(record) ?? record.epochs.at(-1);
      return epoch ? `${write(epoch[key] ?? NaN)} in epoch ${countText(epoch.epoch)}` : "";
    };
    // The epoch under way has the mean so far, as the terminal's progress bar has.
    const soFar = record.batches_done > 0 ? record.mean_loss : null;
    const latest = knownPoints([[record.step / record.epoch_batches, soFar]]);
    const scores = curveByEpoch(record, "score");
    const byEpoch = { run, measure: record.loss_name, isByEpoch: true };
    return [
      {
        ...byEpoch,
        title: "Training loss",
        curves: [[...curveByEpoch(record, "loss"), ...latest]],
        faint: curveByBatch(record, ({ loss }) => loss),
        summary:
          soFar === null
            ? summaryOf("loss", lossText)
            : `${lossText(soFar)} so far in epoch ${countText(record.epochs_done + 1)}`,
      },
      {
        ...byEpoch,
        title: `Test ${name}`,
        measure: name,
        isShare,
        curves: [isShare ? scores.map(([x, y]) => [x, 100 * y]) : scores],
        summary: summaryOf("score", text),
      },
      {
        ...byEpoch,
        title: "Validation loss",
        curves: [curveByEpoch(record, "validation_loss")],
        summary: summaryOf("validation_loss", lossText),
      },
    ];
  });
}

/** Each layer's tracked range. Layers of the same name share a plot. @param {Run[]} runs */
export function rangePlots(runs) {
  return runFigures(runs, (run) =>
    run.record.layers.map((title, i) => {
      const curves = [0, 1].map((end) => curveByBatch(run.record, (it) => it.layers[i][end]));
      const ends = curves.map((curve) => tickText(curve.at(-1)?.[1] ?? NaN, 4));
      return { run, title, measure: "real value", curves, summary: ends.join(" to ") };
    }),
  );
}

/** The share of each layer's gradients that rounding made 0. @param {Run[]} runs */
export function lostPlots(runs) {
  return runFigures(runs, (run) =>
    run.record.layers.map((title, i) => {
      const shares = curveByBatch(run.record, (it) => it.layers[i][2]);
      const late = shares.slice(-Math.ceil(shares.length / 10)); // one batch alone says little
      const mean = late.reduce((sum, [, y]) => sum + y, 0) / late.length;
      return {
        run,
        title,
        measure: "rounded to 0",
        isShare: true,
        curves: [shares.map(([x, y]) => [x, 100 * y])],
        summary: `about ${percent(mean)} in the latest batches`,
      };
    }),
  );
}
