// The microphone, as WAV files at its own sample rate. The library resamples them, so a take and a
// live window are treated alike.
import { html } from "../../explain/page/dom.js";
import { closeStream, openStream } from "./devices.js";

export const soundTakeSeconds = 1.5;

// This runs on the browser's audio thread, and passes each block of samples on to the page.
const tapScript = `registerProcessor("tap", class extends AudioWorkletProcessor {
  process([[block]]) {
    if (block) this.port.postMessage(block);
    return true;
  }
});`;

/**
 * One channel of 16-bit samples.
 * @param {Float32Array} samples from -1 to 1
 * @param {number} rate
 */
export function wavFile(samples, rate) {
  const data = Int16Array.from(samples, (x) => Math.round(32767 * Math.max(-1, Math.min(x, 1))));
  const [pcm, channels, bytesInSample] = [1, 1, 2];
  const format = [
    Uint16Array.of(pcm, channels),
    Uint32Array.of(rate, rate * bytesInSample),
    Uint16Array.of(bytesInSample, 8 * bytesInSample),
  ];
  /** @type {(name: string, parts: BlobPart[]) => Blob} */
  const chunk = (name, parts) => new Blob([name, Uint32Array.of(new Blob(parts).size), ...parts]);
  return chunk("RIFF", ["WAVE", chunk("fmt ", format), chunk("data", [data])]);
}

/** How high to draw a peak, from 0 at -60 dB to 1 at full scale. @param {number} peak from 0 to 1 */
export const levelOf = (peak) => Math.max(0, 1 + Math.log10(peak) / 3);

export class Microphone {
  /** @param {number} seconds how much of the latest sound it keeps */
  static async open(seconds) {
    // These filters are made for calls. A device that runs the model's C would not have them.
    const audio = { noiseSuppression: false, autoGainControl: false, echoCancellation: false };
    const microphone = new Microphone(await openStream("microphone", { audio }), seconds);
    await microphone.#connect().catch((error) => {
      microphone.close();
      throw error;
    });
    return microphone;
  }

  view = html("meter", { "aria-label": "The microphone's level", high: 0.99, optimum: 0.5 });
  #context = new AudioContext();
  #source;
  #seconds;
  /** @type {Float32Array[]} the latest samples, in blocks of equal length */
  #blocks = [];
  #heard = 0; // samples, since it was opened
  #lastSound = performance.now();
  #wake = () => {};

  /**
   * @param {MediaStream} stream
   * @param {number} seconds
   */
  constructor(stream, seconds) {
    this.stream = stream;
    this.#source = this.#context.createMediaStreamSource(stream);
    this.#seconds = seconds;
  }

  get trouble() {
    if (performance.now() - this.#lastSound < 2000) return "";
    return this.#context.state === "running"
      ? "the microphone gives only silence. It may be muted"
      : "the browser has not started its sound. It may need a loudspeaker or headphones for that";
  }

  /** The latest seconds as a WAV file, or null if it has not heard so much yet. */
  latest() {
    if (this.#heard < this.#length) return null;
    const { length } = this.#blocks[0];
    const samples = new Float32Array(this.#blocks.length * length);
    this.#blocks.forEach((block, i) => samples.set(block, i * length));
    return wavFile(samples.subarray(-this.#length), this.#context.sampleRate);
  }

  async record() {
    const end = this.#heard + this.#length;
    while (this.#heard < end && this.stream.active) {
      await new Promise((resolve) => (this.#wake = () => resolve(null)));
    }
    const file = this.stream.active && this.latest();
    return file ? [file] : [];
  }

  close() {
    closeStream(this.stream);
    this.#context.close();
    this.#wake();
  }

  /** Rounded down, so that the resampled sound is not longer than a model's window. */
  get #length() {
    return Math.floor(this.#seconds * this.#context.sampleRate);
  }

  async #connect() {
    const context = this.#context;
    // A page that is opened from a file cannot load a worklet from a blob.
    await context.audioWorklet.addModule(`data:text/javascript,${encodeURIComponent(tapScript)}`);
    const tap = new AudioWorkletNode(context, "tap", {
      numberOfOutputs: 0,
      channelCount: 1,
      channelCountMode: "explicit",
    });
    tap.port.onmessage = ({ data }) => this.#hear(data);
    this.#source.connect(tap);
  }

  /** @param {Float32Array} block */
  #hear(block) {
    this.#blocks.push(block);
    if ((this.#blocks.length - 1) * block.length >= this.#length) this.#blocks.shift();
    this.#heard += block.length;
    const peak = Math.max(...block.map(Math.abs));
    if (peak > 0) this.#lastSound = performance.now();
    const fall = block.length / this.#context.sampleRate; // through the whole meter in a second
    this.view.value = Math.max(levelOf(peak), this.view.value - fall);
    this.#wake();
  }
}
