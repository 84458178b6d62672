// The camera, as small PNG files.
import { html } from "../../explain/page/dom.js";
import { closeStream, openStream } from "./devices.js";
import { pngFile } from "./inputs.js";

/** The width and the height of a stored picture. The library shrinks it to the network's input. */
const frameSide = 96;
export const framesInTake = 10;
export const millisecondsInFrame = 200;

/** @param {number} milliseconds */
export const delay = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Stretches the whole picture, as the library does with a photo. What is transparent becomes white.
 * @param {CanvasImageSource} picture
 */
export function framed(picture, width = frameSide, height = frameSide) {
  const canvas = html("canvas", { width, height });
  const paint = /** @type {CanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  Object.assign(paint, { fillStyle: "white", imageSmoothingQuality: "high" });
  paint.fillRect(0, 0, width, height);
  paint.drawImage(picture, 0, 0, width, height);
  return paint;
}

export class Camera {
  /** Its pictures are at least as large as a stored picture, and as large as a network's input. */
  static async open(width = 0, height = 0) {
    const stream = await openStream("camera", { video: true });
    return new Camera(stream, Math.max(width, frameSide), Math.max(height, frameSide));
  }

  view = html("video", { autoplay: "", playsinline: "", "aria-label": "What the camera sees" });
  #size;
  #opened = performance.now();

  /**
   * @param {MediaStream} stream
   * @param {[width: number, height: number]} size
   */
  constructor(stream, ...size) {
    this.stream = stream;
    this.#size = size;
    Object.assign(this.view, { muted: true, srcObject: stream });
  }

  get trouble() {
    if (performance.now() - this.#opened < 2000) return "";
    if (!this.#hasPicture) return "the camera gives no picture. Another program may be using it";
    return this.#isBlack ? "the camera gives only a black picture. It may be covered" : "";
  }

  /** What it sees now as a PNG file, or null if it sees nothing. Many cameras start with black. */
  latest() {
    if (!this.#hasPicture || this.#isBlack) return null;
    return pngFile(framed(this.view, ...this.#size).canvas);
  }

  async record() {
    const frames = [];
    while (frames.length < framesInTake) {
      await delay(millisecondsInFrame);
      if (!this.stream.active) return [];
      const frame = this.latest();
      if (frame) frames.push(frame);
    }
    return frames;
  }

  close() {
    closeStream(this.stream);
  }

  get #hasPicture() {
    return this.view.readyState >= this.view.HAVE_CURRENT_DATA;
  }

  get #isBlack() {
    const { data } = framed(this.view, 16, 16).getImageData(0, 0, 16, 16);
    return data.every((value, i) => i % 4 === 3 || value < 8);
  }
}
