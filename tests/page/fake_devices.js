// Sounds and pictures for the lab's tests, as files for Chromium's fake microphone and camera.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "./browser.js";

let state = 1;
/** From -1 to 1, and the same in every run. */
const random = () => (2 * (state = (state * 48271) % 2147483647)) / 2147483647 - 1;

/** The samples of "sounds" that differ a little each time: a low hum, a high whistle, and noise alone. */
export function sound(name, seconds, rate = 16000) {
  const hertz = { low: 300, high: 2000, background: 0 }[name] * (1 + 0.1 * random());
  const phase = random();
  return Int16Array.from({ length: seconds * rate }, (_, i) => {
    const swell = Math.max(0, Math.sin(Math.PI * ((3 * i) / rate + phase)));
    return 8000 * swell * Math.sin((2 * Math.PI * hertz * i) / rate) + 100 * random();
  });
}

export function writeWav(name, samples, rate = 16000) {
  const header = Buffer.from("RIFF....WAVEfmt ....................data....");
  header.writeUInt32LE(36 + samples.byteLength, 4);
  [16, 0x10001, rate, 2 * rate, 0x100002].forEach((word, i) =>
    header.writeUInt32LE(word, 16 + 4 * i),
  );
  header.writeUInt32LE(samples.byteLength, 40);
  writeFileSync(join(folder, name), Buffer.concat([header, Buffer.from(samples.buffer)]));
  return join(folder, name);
}

const [width, height] = [128, 96];

/** The brightness of each pixel: a patch of stripes somewhere on a noisy wall, or the dark. */
function scene(name) {
  const [left, top] = [32 + 20 * random(), 20 + 15 * random()];
  return Buffer.from(
    Array.from({ length: width * height }, (_, i) => {
      const [x, y] = [(i % width) - left, Math.floor(i / width) - top];
      if (name === "dark") return 16;
      if (name === "wall" || x < 0 || x > 64 || y < 0 || y > 56) return 128 + 10 * random();
      return (name === "upright" ? x : y) % 16 < 8 ? 40 : 220;
    }),
  );
}

/** A film in grey. It starts with two seconds of black, as many cameras do. */
export function writeFilm(file, name) {
  const noColour = Buffer.alloc((width * height) / 2, 128);
  const scenes = Array.from({ length: 40 }, (_, i) => scene(i < 10 ? "dark" : name));
  const frames = scenes.map((greys) => [Buffer.from("FRAME\n"), greys, noColour]);
  const header = Buffer.from(`YUV4MPEG2 W${width} H${height} F5:1 Ip A1:1 C420jpeg\n`);
  writeFileSync(join(folder, file), Buffer.concat([header, ...frames.flat()]));
}

/** A picture of the same scenes, as a BMP file. */
export function writePhoto(file, name) {
  const header = Buffer.alloc(54);
  header.write("BM");
  const words = [54 + 3 * width * height, 0, 54, 40, width, height, 0x180001];
  words.forEach((word, i) => header.writeUInt32LE(word, 2 + 4 * i));
  const pixels = Buffer.from([...scene(name)].flatMap((grey) => [grey, grey, grey]));
  writeFileSync(join(folder, file), Buffer.concat([header, pixels]));
  return join(folder, file);
}
