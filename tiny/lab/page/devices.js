// What the microphone and the camera share: asking for them, saying why they fail, and a button
// that turns one on and off.
import { html } from "../../explain/page/dom.js";
import { actionButton, messageLines, showLines } from "./messages.js";
import { kindOf, readForm } from "./settings.js";
import { chosen, listen } from "./state.js";

/**
 * @typedef {object} Device
 * @property {MediaStream} stream
 * @property {HTMLElement} view shows what it hears or sees
 * @property {string} trouble empty unless it gives nothing to learn from
 * @property {() => Promise<Blob[]>} record the files of one take. There are none if it is closed meanwhile.
 * @property {() => void} close
 */

/**
 * @param {"microphone" | "camera"} name
 * @param {MediaStreamConstraints} wishes
 */
export async function openStream(name, wishes) {
  /** @param {string} why */
  const refusal = (why) => new Error(`${why}. You can use files in place of the ${name}`);
  if (!isSecureContext) {
    throw refusal(
      `A browser gives the ${name} only to a page that comes from a file, from localhost or over https`,
    );
  }
  return navigator.mediaDevices.getUserMedia(wishes).catch((error) => {
    if (error.name === "NotAllowedError") {
      throw refusal(
        `The page is not allowed to use the ${name}. Allow it beside the browser's address bar, and try again`,
      );
    }
    if (error.name === "NotFoundError") {
      throw refusal(`The browser finds no ${name}. Connect one, and try again`);
    }
    throw refusal(`The ${name} does not start (${error.message}). Another program may be using it`);
  });
}

/** @param {MediaStream} stream */
export function closeStream(stream) {
  for (const track of stream.getTracks()) track.stop();
}

/** The switch that was turned on last. @type {{turnOff: () => void} | null} */
let latestSwitch = null;
document.addEventListener("visibilitychange", () => document.hidden && latestSwitch?.turnOff());

/**
 * A button, the device's view and its messages. The device is released when the user chooses another
 * model or another kind of data, turns on another switch, or leaves the tab.
 * @template {Device} D
 */
export class DeviceSwitch {
  /** @type {D | null} */
  device = null;
  messages = html("div", { role: "status" });
  view = html("div", { class: "device-view" });
  /** @type {Promise<D> | null} set while the browser asks the user, and while the device is on */
  #opening = null;
  /** @type {{model: typeof chosen, kind: string} | null} when it was turned on */
  #choice = null;
  #watch = 0;
  #labels;
  #open;
  #changed;

  /**
   * @param {[on: string, off: string]} labels
   * @param {() => Promise<D>} open
   * @param {() => void} changed is called when the device has been turned on or off
   */
  constructor(labels, open, changed) {
    this.#labels = labels;
    this.#open = open;
    this.#changed = changed;
    this.button = actionButton(labels[0], () => (this.#opening ? this.turnOff() : this.#turnOn()));
    listen(["chosen", "form"], () => {
      const choice = this.#choice;
      if (choice && (choice.model !== chosen || choice.kind !== kindOf(readForm()))) this.turnOff();
    });
  }

  /** @param {string} failure why, if the user did not want it */
  turnOff(failure = "") {
    clearInterval(this.#watch);
    this.device?.close();
    this.device = this.#opening = this.#choice = null;
    this.button.textContent = this.#labels[0];
    this.view.replaceChildren();
    this.#say("", failure);
    this.#changed();
  }

  async #turnOn() {
    latestSwitch?.turnOff();
    latestSwitch = this;
    this.#choice = { model: chosen, kind: kindOf(readForm()) };
    const opening = (this.#opening = this.#open());
    this.button.textContent = this.#labels[1];
    this.#say("Waiting for the browser, which may ask for your permission.");
    try {
      const device = await opening;
      if (opening !== this.#opening) return device.close(); // the user has changed their mind
      this.device = device;
      this.view.replaceChildren(device.view);
      this.#say("");
      this.#watch = window.setInterval(() => {
        if (device.stream.active) return this.#say(device.trouble && `Warning: ${device.trouble}.`);
        this.turnOff("The device was unplugged, or its permission was taken back");
      }, 500);
      this.#changed();
    } catch (error) {
      if (opening === this.#opening) this.turnOff(/** @type {Error} */ (error).message);
    }
  }

  /** @param {string} note */
  #say(note, failure = "") {
    showLines(this.messages, messageLines({ notes: note ? [note] : [], failure }));
  }
}
