// The `tiny` command in WebAssembly (../exports.cpp), with its files in memory.

/** @typedef {Record<string, Blob>} Files by path */
/** @typedef {import("../../explain/page/curves.js").RunRecord} RunRecord */

/**
 * What the command printed.
 * @typedef {object} Said
 * @property {string[]} lines standard output
 * @property {string[]} notes standard error, with its warnings
 * @property {string} failure empty if all went well
 */

/** @typedef {Said & {isOver: boolean, record: RunRecord, model: Blob | null}} Progress */

/**
 * The parts of an Emscripten module that are used here.
 * @typedef {object} Instance
 * @property {(name: string, result: string, types: string[], values: string[]) => any} ccall
 * @property {Record<string, string>} ENV
 * @property {{
 *   mkdirTree(path: string): void, writeFile(path: string, bytes: Uint8Array): void,
 *   readFile(path: string): Uint8Array<ArrayBuffer>, unlink(path: string): void,
 *   analyzePath(path: string): {exists: boolean}, readdir(path: string): string[],
 *   rmdir(path: string): void,
 * }} FS
 */
/** @typedef {(options: object) => Promise<Instance>} Instantiate */

/** @param {string} path */
const folderOf = (path) => path.replace(/^\.\/|\/?[^/]*$/g, "") || "/";

export class Core {
  /**
   * @param {Instantiate} instantiate Emscripten's loader
   * @param {WebAssembly.Module} wasm
   * @param {Files} bundled
   */
  static async start(instantiate, wasm, bundled) {
    /** @type {Said} */
    const said = { lines: [], notes: [], failure: "" };
    const instance = await instantiate({
      /** @type {(imports: WebAssembly.Imports, done: Function) => void} */
      instantiateWasm: (imports, done) => done(new WebAssembly.Instance(wasm, imports)),
      preRun: [(/** @type {Instance} */ { ENV }) => (ENV.TERM = "dumb")],
      print: (/** @type {string} */ line) => said.lines.push(line),
      printErr: (/** @type {string} */ line) => said.notes.push(line),
    });
    const core = new Core(instance, said);
    await core.#write(bundled);
    return core;
  }

  #instance;
  #said;
  #out = "";

  /**
   * @param {Instance} instance
   * @param {Said} said
   */
  constructor(instance, said) {
    this.#instance = instance;
    this.#said = said;
  }

  /**
   * Runs commands until one fails, and leaves no file behind.
   * @param {string[][]} commands the words after "tiny"
   * @param {Files} given
   * @param {string[]} wanted files that they write
   * @returns {Promise<Said & {files: Files}>}
   */
  async ask(commands, given, wanted) {
    await this.#write(given);
    const isDone = commands.every((words) => !this.#call("command", JSON.stringify(words)));
    /** @type {Files} */
    const files = {};
    for (const path of wanted) {
      const file = this.#read(path);
      if (file) files[path] = file;
    }
    for (const path of [...Object.keys(given), ...wanted]) this.#remove(path);
    return { ...this.#takeSaid(isDone), files };
  }

  /**
   * Sets up `tiny train`. A Core makes one run.
   * @param {string[]} words with --out
   * @param {Files} given
   */
  async begin(words, given) {
    await this.#write(given);
    this.#out = words[words.lastIndexOf("--out") + 1];
    const status = this.#call("begin", JSON.stringify([...words, "--report", "report.html"]));
    return this.#takeSaid(status === 0);
  }

  /**
   * Trains for about so long, and on one batch at least.
   * @param {number} milliseconds
   * @returns {Progress}
   */
  advance(milliseconds) {
    const end = performance.now() + milliseconds;
    let status;
    do status = this.#call("step");
    while (status < 0 && performance.now() < end);

    const isOver = status >= 0;
    const isSaved = !isOver && this.#call("save", "latest.tiny") === 0;
    return {
      ...this.#takeSaid(status <= 0),
      isOver,
      record: JSON.parse(this.#instance.ccall("tiny_record", "string", [], [])),
      model: this.#read(isSaved ? "latest.tiny" : this.#out),
    };
  }

  /**
   * @param {string} name
   * @param {string[]} texts
   * @returns {number}
   */
  #call(name, ...texts) {
    const types = texts.map(() => "string");
    return this.#instance.ccall(`tiny_${name}`, "number", types, texts);
  }

  /** @param {Files} files */
  async #write(files) {
    for (const [path, file] of Object.entries(files)) {
      this.#instance.FS.mkdirTree(folderOf(path));
      this.#instance.FS.writeFile(path, new Uint8Array(await file.arrayBuffer()));
    }
  }

  /** @param {string} path */
  #read(path) {
    const { FS } = this.#instance;
    return FS.analyzePath(path).exists ? new Blob([FS.readFile(path)]) : null;
  }

  /** Removes a file, and the folders that this leaves empty. @param {string} path */
  #remove(path) {
    const { FS } = this.#instance;
    if (!FS.analyzePath(path).exists) return;
    FS.unlink(path);
    const isEmpty = (/** @type {string} */ folder) => FS.readdir(folder).length === 2; // . and ..
    for (let folder = folderOf(path); isEmpty(folder); folder = folderOf(folder)) FS.rmdir(folder);
  }

  /**
   * @param {boolean} wentWell or else the last line says why not
   * @returns {Said}
   */
  #takeSaid(wentWell) {
    const [lines, notes] = [this.#said.lines.splice(0), this.#said.notes.splice(0)];
    return { lines, notes, failure: wentWell ? "" : String(notes.pop()).replace(/^tiny: /, "") };
  }
}
