// The models on the page. A model carries its own data and settings. Whatever is done to a model uses
// those, and never what the form shows at that moment.
import { scoreText, statusText } from "../../explain/page/curves.js";
import { fileInput, filesOf } from "./inputs.js";
import { RemoteCore } from "./remote.js";
import { flagWords, outputOf, trainWords } from "./settings.js";
import { bundledDigits } from "./sources.js";

/** @import {Input} from "./inputs.js" */
/** @import {Settings} from "./settings.js" */

/**
 * As ../facts.cpp prints it.
 * @typedef {object} Facts
 * @property {import("./core.js").RunRecord["task"]} task
 * @property {"digits" | "pictures" | "rows" | "sound" | "text"} takes
 * @property {[channels: number, height: number, width: number]} input
 * @property {boolean} frozen
 * @property {boolean} has_weights false for a network file
 * @property {boolean} has_ranges a model needs them to be frozen
 * @property {boolean} needs_pixels it refuses pictures until it knows their range
 * @property {number} sample_rate of a sound model, in Hz
 * @property {number} window how many samples a sound model hears at once
 */

const inspector = new RemoteCore();

/**
 * Throws if the file is not a model or a network file.
 * @param {Input} file
 * @returns {Promise<Facts>}
 */
export async function factsOf(file) {
  const said = await inspector.call("ask", [["facts", file.path]], file.files, []);
  if (said.failure) throw new Error(said.failure);
  return JSON.parse(said.lines[0]);
}

/** Sends "change" whenever there is something new to show. */
export class Model extends EventTarget {
  /** @type {Input | null} null until there is a model. Each new state is a new object. */
  file = null;
  /** @type {Facts | null} known whenever there is a file */
  facts = null;
  /** @type {Input | null} what it is scored on, and what it keeps learning from */
  data = null;
  /** @type {Settings | null} those of the form that train such a model, if there are any */
  settings = null;
  /** @type {import("./core.js").RunRecord | null} */
  record = null;
  /** @type {string[]} of the command that makes it, if that is known */
  words = [];
  /** @type {string[]} all that the command has printed */
  log = [];
  failure = "";
  isTraining = false;
  /** @type {Input | null} the latest file that the user has saved */
  saved = null;

  /** @param {string} name */
  constructor(name) {
    super();
    this.name = name;
  }

  get status() {
    return "Trained in advance";
  }

  get score() {
    return this.record ? scoreText(this.record) : "";
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }
}

/** A user's file. Its data is the bundled digits if it reads those, until the user gives it other data. */
export class OpenedModel extends Model {
  get status() {
    if (!this.facts) return this.failure ? "Not opened" : "Opening…";
    return `Opened, for an input of ${this.facts.input.join("x")}${this.facts.frozen ? "; frozen" : ""}`;
  }

  /**
   * @param {Input} file
   * @param {Facts} facts
   */
  hold(file, facts) {
    [this.file, this.facts, this.failure] = [file, facts, ""];
    if (facts.takes === "digits") this.data ??= bundledDigits;
    this.changed();
  }
}

/** Another tool's file. It is converted once, and again whenever the user changes the options. */
export class ImportedModel extends OpenedModel {
  /** @type {Settings} flags of `tiny convert` */
  options = {};

  /** @param {Input} original */
  constructor(original) {
    super(original.path);
    this.original = original;
  }

  /** @param {Settings} options */
  async convert(options) {
    this.options = options;
    const { path, files } = this.original;
    const out = path.replace(/\.[^.]*$/, ".tiny");
    const words = ["convert", path, out, ...flagWords(options)];
    const said = await inspector.call("ask", [words], files, [out]);
    const file = said.failure ? null : fileInput(out, said.files[out]);
    const facts = file && (await factsOf(file));
    if (this.options !== options) return; // the user has changed them again
    [this.words, this.log] = [words, [...said.lines, ...said.notes]];
    if (file && facts) return this.hold(file, facts);
    [this.file, this.facts, this.failure] = [null, null, said.failure];
    this.changed();
  }
}

export class Run extends Model {
  /** @type {"needs data" | "preparing" | "under way" | "over"} */
  phase = "needs data";
  style = 0; // of its curves
  isPaused = false;
  #core = new RemoteCore();
  #isBusy = false;
  #stepsWanted = 0;

  /**
   * @param {string} name
   * @param {Settings} flags
   * @param {Input | null} start the model that it goes on from. Null if the form describes the run.
   */
  constructor(name, flags, start) {
    super(name);
    this.flags = flags;
    this.start = start;
    this.settings = start ? null : flags;
    this.words = trainWords(flags);
  }

  get status() {
    if (this.phase === "needs data") return `Waiting for you to open ${this.flags.data}`;
    if (!this.record) return this.phase === "over" ? "Not started" : "Preparing…";
    const isPaused = this.isPaused && this.phase !== "over";
    return statusText(this.record).replace(/^\w+/, (word) => (isPaused ? "Paused" : word));
  }

  get isUnfinished() {
    return this.phase === "preparing" || this.phase === "under way";
  }

  /** The network file, if the user has written one. */
  get network() {
    const { net, network } = this.flags;
    return network ? fileInput(net, new Blob([network])) : null;
  }

  /** @param {Input} data */
  async begin(data) {
    this.data = data;
    this.phase = "preparing";
    this.#stepsWanted = 1;
    await this.#work(async () => {
      const files = filesOf(data, this.start, this.network);
      this.#note(await this.#core.call("begin", this.words, files));
      if (!this.failure) this.phase = "under way";
    });
  }

  /** @param {boolean} isPaused */
  setPaused(isPaused) {
    this.isPaused = isPaused;
    this.#work();
  }

  step() {
    ++this.#stepsWanted;
    this.setPaused(true);
  }

  end() {
    this.phase = "over";
    this.#core.close();
  }

  /** Does the work that is waiting, unless another call is already doing it. */
  async #work(first = async () => {}) {
    if (this.#isBusy) return this.changed();
    this.#isBusy = true;
    this.changed();
    try {
      await first();
      while (this.phase === "under way" && (!this.isPaused || this.#stepsWanted > 0)) {
        this.#stepsWanted = this.isPaused ? this.#stepsWanted - 1 : 0;
        await this.#advance();
      }
    } catch (error) {
      this.#note({ lines: [], notes: [], failure: /** @type {Error} */ (error).message });
    }
    this.#isBusy = false;
    this.changed();
  }

  async #advance() {
    const progress = await this.#core.call("advance", this.isPaused ? 0 : 300);
    const file = progress.model && fileInput(outputOf(this.flags), progress.model);
    if (file) this.facts ??= await factsOf(file);
    [this.record, this.file] = [progress.record, file];
    this.#note(progress);
    if (progress.isOver) this.end();
    this.changed();
  }

  /** @param {import("./core.js").Said} said */
  #note({ lines, notes, failure }) {
    // The command's introduction comes before its first epoch, and its advice after the last.
    this.log.push(...(this.log.length === 0 ? [...notes, ...lines] : [...lines, ...notes]));
    this.failure = failure;
    if (failure) this.end();
  }

  changed() {
    this.isTraining = this.isUnfinished && !this.isPaused;
    super.changed();
  }
}
