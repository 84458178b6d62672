// The models on the page: those that were opened, and those that a run is making.
import { scoreText, statusText } from "../../explain/page/curves.js";
import { RemoteCore } from "./remote.js";
import { distinctWords, outputOf, trainWords } from "./settings.js";

/**
 * A file to give to the command. Every core already has the bundled files, so those have no blob.
 * @typedef {{path: string, blob?: Blob}} Input
 */

/** @type {(...inputs: (Input | null)[]) => import("./core.js").Files} */
export const filesOf = (...inputs) =>
  Object.fromEntries(inputs.flatMap((input) => (input?.blob ? [[input.path, input.blob]] : [])));

/** Sends "change" whenever there is something new to show. */
export class Model extends EventTarget {
  /** @type {Blob | null} null until a run has made one */
  blob = null;
  /** @type {Input | null} the one that it learns from */
  table = null;
  /** @type {import("./core.js").RunRecord | null} */
  record = null;
  /** @type {string[]} of the command that makes it, if that is known */
  words = [];
  /** @type {string[]} all that the command has printed */
  log = [];
  failure = "";
  isFrozen = false;
  isTraining = false;

  /**
   * @param {string} name
   * @param {string} path
   */
  constructor(name, path) {
    super();
    this.name = name;
    this.path = path;
  }

  get file() {
    return this.blob && { path: this.path, blob: this.blob };
  }

  get status() {
    return this.record ? "Trained in advance" : `Opened${this.isFrozen ? "; frozen" : ""}`;
  }

  get score() {
    return this.record ? scoreText(this.record) : "";
  }
}

export class Run extends Model {
  /** @type {"needs table" | "preparing" | "under way" | "over"} */
  phase = "needs table";
  #core = new RemoteCore();
  #isBusy = false;
  #stepsWanted = 0;

  /**
   * @param {import("./settings.js").Settings} settings
   * @param {number} style of its curves
   * @param {boolean} isPaused
   * @param {Input | null} start the model that it goes on from, if it is not a preset
   */
  constructor(settings, style, isPaused, start) {
    super(distinctWords(settings).join(" "), outputOf(settings));
    this.start = start;
    this.isFrozen = settings.arithmetic === "integer";
    this.settings = settings;
    this.style = style;
    this.isPaused = isPaused;
    this.words = trainWords(settings);
  }

  get status() {
    if (this.phase === "needs table") return `Waiting for you to open ${this.settings.data}`;
    if (!this.record) return this.phase === "over" ? "Not started" : "Preparing…";
    const isPaused = this.isPaused && this.phase !== "over";
    return statusText(this.record).replace(/^\w+/, (word) => (isPaused ? "Paused" : word));
  }

  /** @param {Input | null} table */
  async begin(table) {
    this.table = table;
    this.phase = "preparing";
    this.#stepsWanted = 1;
    await this.#work(async () => {
      this.#note(await this.#core.call("begin", this.words, filesOf(table, this.start)));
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
    this.isTraining = false;
    this.#core.close();
  }

  /** Does the work that is waiting, unless another call is already doing it. */
  async #work(first = async () => {}) {
    this.#changed();
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      await first();
      while (this.phase === "under way" && (!this.isPaused || this.#stepsWanted > 0)) {
        this.#stepsWanted = this.isPaused ? this.#stepsWanted - 1 : 0;
        const progress = await this.#core.call("advance", this.isPaused ? 0 : 300);
        [this.record, this.blob] = [progress.record, progress.model];
        this.#note(progress);
        if (progress.isOver) this.end();
        this.#changed();
      }
    } catch (error) {
      this.#note({ lines: [], notes: [], failure: /** @type {Error} */ (error).message });
    }
    this.#isBusy = false;
    this.#changed();
  }

  /** @param {import("./core.js").Said} said */
  #note({ lines, notes, failure }) {
    // The command's introduction comes before its first epoch, and its advice after the last.
    this.log.push(...(this.log.length === 0 ? [...notes, ...lines] : [...lines, ...notes]));
    this.failure = failure;
    if (failure) this.end();
  }

  #changed() {
    this.isTraining = this.phase === "under way" && !this.isPaused;
    this.dispatchEvent(new Event("change"));
  }
}
