// The part of the form in which the user collects takes, with a device or from files.
import { withCount } from "../../explain/page/curves.js";
import { byId, html } from "../../explain/page/dom.js";
import { filesInArchive, saveFolder, savedFolders } from "./archive.js";
import { DeviceSwitch } from "./devices.js";
import { fileButton } from "./inputs.js";
import { actionButton, announce, hideAlert, messageLines, showLines } from "./messages.js";
import { sources } from "./sources.js";
import { tell } from "./state.js";
import { folderName, groupedInTakes, isTestTake } from "./takes.js";

/** @import {Device} from "./devices.js" */
/** @import {Collection, Take, TakenClass} from "./takes.js" */

/** @typedef {{picture: Element, play: () => unknown}} TakeLook */

/**
 * What differs between sound and camera.
 * @typedef {object} Medium
 * @property {string} kind of data
 * @property {string[]} nets
 * @property {Collection} collection
 * @property {string[]} firstClasses
 * @property {string} advice on how to record
 * @property {string} deviceName
 * @property {() => Promise<Device>} openDevice
 * @property {string} accept the files on offer, as a file input wants them
 * @property {(file: File) => Promise<Blob>} convert a user's file into a file of the collection
 * @property {(files: Blob[]) => Promise<TakeLook>} look throws if the take is of no use
 */

export class Recorder {
  #medium;
  #collection;
  #switch;
  #list = html("ul", { class: "classes" });
  #readiness = html("div", { role: "status" });
  #addButton = actionButton("Add a class", () => this.#addByHand());
  #saveButton;
  /** @type {Map<TakenClass, {row: HTMLElement, update: () => void}>} */
  #rows = new Map();
  /** @type {WeakMap<Take, TakeLook>} */
  #looks = new WeakMap();
  /** @type {TakenClass | null} the class that is being recorded */
  #recording = null;
  /** @type {TakenClass | null} the class on which files are being dropped */
  #dropTarget = null;
  #unreadFiles = 0;

  /** Fills the medium's fieldset, and offers it as a source of data. @param {Medium} medium */
  constructor(medium) {
    const { kind, nets, collection, deviceName } = medium;
    this.#medium = medium;
    this.#collection = collection;
    this.#switch = new DeviceSwitch(
      [`Turn on the ${deviceName}`, `Turn off the ${deviceName}`],
      medium.openDevice,
      () => this.#update(),
    );
    this.#saveButton = actionButton(`Save ${collection.path}.zip`, () =>
      saveFolder(collection.folder),
    );
    const opener = fileButton("Open a .zip…", (files) => this.#take(files, null), {
      accept: ".zip",
    });
    byId(`${kind}-source`).append(
      html("p", {}, medium.advice),
      html("div", { class: "device" }, this.#switch.button, this.#switch.view),
      this.#switch.messages,
      this.#list,
      this.#readiness,
      html("div", { class: "buttons" }, this.#addButton, this.#saveButton, opener),
    );
    for (const name of medium.firstClasses) collection.addClass(name);
    this.#update();

    addEventListener("drop", () => (this.#dropTarget = null), { capture: true });
    sources.set(kind, {
      nets,
      path: () => collection.path,
      find: () => {
        if (this.#obstacle) throw new Error(this.#obstacle);
        return collection.folder;
      },
      hasUnsaved: () => collection.takes.length > 0 && !savedFolders.has(collection.folder),
      take: (files) => this.#take(files, this.#dropTarget),
    });
  }

  /** Why a run cannot start yet. It is empty if one can. */
  get #obstacle() {
    if (this.#unreadFiles === 0) return this.#collection.missing;
    return `Wait until all files have been read. Still to read: ${this.#unreadFiles}.`;
  }

  #changed() {
    this.#update();
    tell("form");
  }

  #update() {
    const { classes, takes } = this.#collection;
    for (const [owner, { row }] of this.#rows) {
      if (!classes.includes(owner) && this.#rows.delete(owner)) row.remove();
    }
    for (const owner of classes.filter((one) => !this.#rows.has(one))) {
      const part = this.#classRow(owner);
      this.#rows.set(owner, part);
      this.#list.append(part.row);
    }
    for (const { update } of this.#rows.values()) update();
    this.#saveButton.disabled = takes.length === 0;
    this.#showReadiness();
  }

  #showReadiness() {
    const note =
      this.#obstacle ||
      `Ready to train. Then try the model live in part 1. Every fourth take is kept for the test. ${this.#collection.folder.caution}`;
    showLines(this.#readiness, messageLines({ notes: [note], failure: "" }));
  }

  /** @param {TakenClass} owner */
  #classRow(owner) {
    const name = html("input", {
      type: "text",
      value: owner.name,
      "aria-label": "Name of the class",
    });
    const changedName = html("small", { role: "status" });
    const rename = () => {
      if (name.value === owner.name) return;
      const typed = name.value.normalize().trim();
      this.#collection.rename(owner, typed);
      name.value = owner.name;
      const why = `"${typed}" was changed, because each class becomes a folder with a name of its own.`;
      changedName.textContent = typed && typed !== owner.name ? why : "";
      this.#changed();
    };
    name.addEventListener("change", rename);
    name.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault(); // or else the form would start a run
      rename();
    });
    const record = actionButton("Record", () => this.#record(owner));
    record.classList.add("record");
    const { accept } = this.#medium;
    const add = fileButton("Files…", (files) => this.#take(files, owner), { multiple: "", accept });
    const remove = actionButton("Remove", () => this.#removeByHand(owner));
    const [count, strip] = [html("small"), html("ol", { class: "takes", tabindex: -1 })];
    const controls = html("div", { class: "buttons" }, name, record, add, remove, count);
    const row = html("li", { role: "group" }, controls, strip, changedName);
    row.addEventListener("drop", () => (this.#dropTarget = owner));

    const update = () => {
      row.ariaLabel = owner.name;
      record.disabled = !this.#switch.device;
      record.ariaPressed = `${this.#recording === owner}`;
      record.textContent = this.#recording === owner ? "Now…" : "Record";
      if (count.textContent === withCount(owner.takes.length, "take")) return;
      count.textContent = withCount(owner.takes.length, "take");
      strip.replaceChildren(...owner.takes.map((_, place) => this.#takeItem(owner, place, strip)));
    };
    return { row, update };
  }

  /**
   * @param {TakenClass} owner
   * @param {number} place
   * @param {HTMLElement} strip gets the focus when the take is deleted
   */
  #takeItem(owner, place, strip) {
    const take = owner.takes[place];
    const { picture, play } = /** @type {TakeLook} */ (this.#looks.get(take));
    const player = actionButton("", play);
    player.append(picture, html("small", {}, isTestTake(place) ? "test" : `${place + 1}`));
    player.ariaLabel = `Play take ${place + 1}${isTestTake(place) ? ", a test" : ""}`;
    const remove = actionButton("×", () => {
      this.#collection.removeTake(owner, take);
      this.#changed();
      strip.focus();
    });
    remove.ariaLabel = `Delete take ${place + 1}`;
    return html("li", isTestTake(place) ? { class: "test-take" } : {}, player, remove);
  }

  #addByHand() {
    const added = this.#collection.addClass("");
    this.#changed();
    const name = this.#rows.get(added)?.row.querySelector("input");
    name?.focus();
    name?.select();
  }

  /** @param {TakenClass} owner */
  #removeByHand(owner) {
    const question = `Remove "${owner.name}" with its ${withCount(owner.takes.length, "take")}?`;
    if (owner.takes.length > 0 && !confirm(question)) return;
    this.#collection.removeClass(owner);
    this.#changed();
    this.#addButton.focus();
  }

  /** @param {TakenClass} owner */
  async #record(owner) {
    const { device } = this.#switch;
    if (!device || this.#recording) return;
    hideAlert();
    this.#recording = owner;
    this.#update();
    try {
      const files = await device.record();
      if (files.length > 0) this.#collection.addTake(owner, await this.#takeOf(files));
    } catch (error) {
      announce(`The take was not kept: ${/** @type {Error} */ (error).message}`);
    }
    this.#recording = null;
    this.#changed();
  }

  /** @param {Blob[]} files */
  async #takeOf(files) {
    const buffers = await Promise.all(files.map((file) => file.arrayBuffer()));
    const take = { files, contents: buffers.map((buffer) => new Uint8Array(buffer)) };
    this.#looks.set(take, await this.#medium.look(files));
    return take;
  }

  /**
   * Adds all the files that it can, and then says which ones it has left out.
   * @param {File[]} files
   * @param {TakenClass | null} owner the class for those that are not archives
   */
  async #take(files, owner) {
    /** @type {string[]} */
    const problems = [];
    const isArchive = (/** @type {File} */ { name }) => /\.zip$/i.test(name);
    const loose = files.filter((file) => !isArchive(file));
    const ownerOf = () => {
      if (!owner) throw new Error("drop it on the class that it belongs to");
      return owner;
    };
    await this.#addTakes(loose, ownerOf, problems);
    for (const archive of files.filter(isArchive)) {
      await this.#openArchive(archive, problems).catch(({ message }) => problems.push(message));
    }
    if (problems.length === 0) return;
    const more = problems.length > 1 ? `${problems.length} takes were left out. The first is ` : "";
    announce(more + problems[0]);
  }

  /**
   * Each file's class is the folder that it is in.
   * @param {File} archive
   * @param {string[]} problems
   */
  async #openArchive(archive, problems) {
    const collection = this.#collection;
    const members = await filesInArchive(archive);
    if (members.length === 0) throw new Error(`${archive.name}: it holds no files`);
    /** By the name of its folder. @type {Map<string, TakenClass>} */
    const owners = new Map(collection.classes.map((owner) => [owner.name, owner]));
    const ownerOf = (/** @type {File} */ { name }) => {
      const folder = name.split("/").at(-2);
      if (!folder) throw new Error("it is not in a folder that is named after its class");
      const owner =
        owners.get(folder) ?? owners.get(folderName(folder)) ?? collection.addClass(folder);
      owners.set(folder, owner);
      return owner;
    };
    const wasEmpty = collection.takes.length === 0;
    await this.#addTakes(members, ownerOf, problems);
    if (!wasEmpty || collection.takes.length === 0) return;
    const unused = collection.classes.filter((owner) => owner.takes.length === 0);
    for (const owner of unused) collection.removeClass(owner);
    savedFolders.add(collection.folder);
    this.#changed();
  }

  /**
   * The list is drawn once at the end, because an archive may have thousands of takes.
   * @param {File[]} given
   * @param {(first: File) => TakenClass} ownerOf is called only if the files can be read
   * @param {string[]} problems
   */
  async #addTakes(given, ownerOf, problems) {
    this.#unreadFiles += given.length;
    for (const files of groupedInTakes(given)) {
      this.#showReadiness();
      try {
        const take = await this.#takeOf(await Promise.all(files.map(this.#medium.convert)));
        this.#collection.addTake(ownerOf(files[0]), take);
      } catch (error) {
        const [{ name }, { message }] = [files[0], /** @type {Error} */ (error)];
        problems.push(message.startsWith(name) ? message : `${name}: ${message}`);
      }
      this.#unreadFiles -= files.length;
    }
    this.#changed();
  }
}
