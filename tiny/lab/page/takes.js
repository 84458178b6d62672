// Named classes with their takes, and the folder that the command reads them from:
//
//   sounds/train/yes/take0001-01.wav    the first file of the first take of the class "yes"
//   sounds/test/yes/take0004-01.wav
//
// The files of one take are nearly equal. So a take is in the training split or in the test split
// as a whole, or else the score would be too good.
import { withCount } from "../../explain/page/curves.js";
import { mostBytes } from "./inputs.js";

/** @import {Input} from "./inputs.js" */

/** @typedef {{files: Blob[], contents: Uint8Array[]}} Take `contents` are the bytes of its files */
/** @typedef {{name: string, takes: Take[]}} TakenClass */

/** So many takes give a class three to learn from, and one for the test. */
const leastTakes = 4;

/** Every fourth take is a test. @param {number} place of a take in its class, from 0 */
export const isTestTake = (place) => (place + 1) % leastTakes === 0;

/**
 * Files that were saved from one take form a take again. Any other file is a take of its own.
 * @param {File[]} files
 */
export function groupedInTakes(files) {
  /** @type {Map<string | File, File[]>} */
  const takes = new Map();
  for (const file of [...files].sort(byFileName)) {
    const key = file.name.match(/^((?:.*\/)?take\d{4})-\d\d\.\w+$/)?.[1] ?? file;
    takes.set(key, [...(takes.get(key) ?? []), file]);
  }
  return [...takes.values()];
}

/** Ignores the folders, so that saved takes come back in their order. @type {(a: File, b: File) => number} */
function byFileName(a, b) {
  const [first, second] = [a, b].map(({ name }) => name.replace(/.*\//, ""));
  return first.localeCompare(second, "en", { numeric: true });
}

/** @type {(a: Uint8Array, b: Uint8Array) => boolean} */
const haveEqualBytes = (a, b) => a.length === b.length && a.every((byte, i) => byte === b[i]);

/** A name that every system accepts for a folder, and that the library takes for a class. @param {string} text */
export function folderName(text) {
  const start = [...text.normalize().trim()].slice(0, 40).join("").trim();
  const name = start.replace(/[/\\:*?"<>|\p{Cc}\p{Cs}]|^\.|\.$/gu, "_");
  const reserved = /^((con|prn|aux|nul|com\d|lpt\d)(\.|$)|(thumbs\.db|desktop\.ini|__macosx)$)/i;
  const meansMasks = /^(image|img)s?$/i; // beside a folder "mask", as in docs/masks.md
  return reserved.test(name) || meansMasks.test(name) ? `_${name}` : name;
}

export class Collection {
  /** @type {TakenClass[]} */
  classes = [];
  /** @type {Input | null} made when it is needed, and dropped at each change */
  #folder = null;

  /**
   * @param {string} path of the folder
   * @param {string} extension of its files
   */
  constructor(path, extension) {
    this.path = path;
    this.extension = extension;
  }

  get takes() {
    return this.classes.flatMap(({ takes }) => takes);
  }

  /** @param {string} name */
  addClass(name) {
    /** @type {TakenClass} */
    const added = { name: `class ${this.classes.length + 1}`, takes: [] };
    this.classes.push(added);
    this.rename(added, name);
    return added;
  }

  /**
   * Some systems ignore the case of a folder's name, so names must differ in more than that.
   * @param {TakenClass} renamed
   * @param {string} text
   */
  rename(renamed, text) {
    const wanted = folderName(text) || renamed.name;
    const others = this.classes.filter((other) => other !== renamed);
    const isTaken = () =>
      others.some(({ name }) => name.toLowerCase() === renamed.name.toLowerCase());
    renamed.name = wanted;
    for (let copy = 2; isTaken(); ++copy) renamed.name = `${wanted} ${copy}`;
    this.#folder = null;
  }

  /** @param {TakenClass} removed */
  removeClass(removed) {
    this.classes = this.classes.filter((other) => other !== removed);
    this.#folder = null;
  }

  /**
   * @param {TakenClass} owner
   * @param {Take} take
   */
  addTake(owner, take) {
    // A copy could be tested on after its original has been learned.
    const sharesFile = (/** @type {Take} */ { contents }) =>
      contents.some((other) => take.contents.some((own) => haveEqualBytes(own, other)));
    const holder = this.classes.find(({ takes }) => takes.some(sharesFile));
    if (holder) throw new Error(`the class "${holder.name}" has a copy of it already`);
    const contents = [...this.takes, take].flatMap((one) => one.contents);
    if (contents.reduce((sum, { length }) => sum + length, 0) > mostBytes) {
      throw new Error(`the takes would be over the lab's limit of ${mostBytes / 1e6} MB`);
    }
    owner.takes.push(take);
    this.#folder = null;
  }

  /**
   * @param {TakenClass} owner
   * @param {Take} take
   */
  removeTake(owner, take) {
    owner.takes = owner.takes.filter((other) => other !== take);
    this.#folder = null;
  }

  /** What the user must still do before training. It is empty if the takes are ready. */
  get missing() {
    if (this.classes.length < 2) return "A network needs at least two classes. Add a class.";
    const lacks = this.classes
      .filter(({ takes }) => takes.length < leastTakes)
      .map(({ name, takes }) => `${leastTakes - takes.length} for "${name}"`);
    if (lacks.length === 0) return "";
    return `Each class needs at least ${leastTakes} takes. Still missing: ${lacks.join(", ")}.`;
  }

  /** @returns {Input} */
  get folder() {
    return (this.#folder ??= this.#makeFolder());
  }

  #makeFolder() {
    /** @type {(place: number, digits: number) => string} */
    const number = (place, digits) => `${place + 1}`.padStart(digits, "0");
    const entries = this.classes.flatMap(({ name, takes }) =>
      takes.flatMap(({ files }, place) =>
        files.map((file, frame) => {
          const split = isTestTake(place) ? "test" : "train";
          const own = `take${number(place, 4)}-${number(frame, 2)}.${this.extension}`;
          return { path: `${this.path}/${split}/${name}/${own}`, file, split, frame, place };
        }),
      ),
    );
    // "Next sample" follows this order: the tests come first, and the classes take turns.
    entries.sort(
      (a, b) => a.split.localeCompare(b.split) || a.frame - b.frame || a.place - b.place,
    );
    const tests = entries.filter(({ split, frame }) => split === "test" && frame === 0).length;
    return {
      path: this.path,
      files: Object.fromEntries(entries.map(({ path, file }) => [path, file])),
      caution: `The score comes from ${withCount(tests, "test take")}${tests < 100 ? ", so it is only a rough guess" : ""}. It may be lower in another room or for another person.`,
    };
  }
}
