// Words and other sounds as data to learn from.
import { svg } from "../../explain/page/dom.js";
import { readInput } from "./inputs.js";
import { Microphone, levelOf, soundTakeSeconds, wavFile } from "./microphone.js";
import { Recorder } from "./recorder.js";
import { RemoteCore } from "./remote.js";
import { Collection } from "./takes.js";

const soundReader = new RemoteCore();

/** A WAV file stays as it is. The browser decodes other formats. @param {File} file */
async function asWav(file) {
  const { path, files } = await readInput(file);
  if (/\.wave?$/i.test(path)) return files[path];
  const sound = await new OfflineAudioContext(1, 1, 16000)
    .decodeAudioData(await files[path].arrayBuffer())
    .catch(() => {
      throw new Error("the browser cannot read it as a sound");
    });
  const mean = new Float32Array(sound.length);
  for (let channel = 0; channel < sound.numberOfChannels; ++channel) {
    sound.getChannelData(channel).forEach((x, i) => (mean[i] += x / sound.numberOfChannels));
  }
  return wavFile(mean, sound.sampleRate);
}

/** @param {Blob[]} files */
async function soundLook([file]) {
  const said = await soundReader.call("ask", [["peaks", "take.wav"]], { "take.wav": file }, []);
  if (said.failure) throw new Error(said.failure.replace("take.wav: ", ""));
  /** @type {number[]} */
  const peaks = JSON.parse(said.lines[0]);
  if (peaks.every((peak) => peak === 0)) throw new Error("it holds only silence");
  const bars = peaks.map((peak, i) => {
    const half = 0.2 + 5.8 * levelOf(peak / 32768);
    return `M${i + 0.5} ${-half}V${half}`;
  });
  const outline = svg("path", { d: bars.join("") });
  const play = async () => {
    const url = URL.createObjectURL(file);
    const player = Object.assign(new Audio(url), { onended: () => URL.revokeObjectURL(url) });
    await player.play();
  };
  return { picture: svg("svg", { viewBox: `0 -6 ${peaks.length} 12` }, outline), play };
}

new Recorder({
  kind: "sound",
  nets: ["keywords", "lenet", "mlp"],
  collection: new Collection("sounds", "wav"),
  firstClasses: ["background", "yes", "no"],
  advice: `Turn on the microphone, click Record, and say the word once. A take lasts ${soundTakeSeconds} seconds. For "background", record the quiet room, other noises and other words.`,
  deviceName: "microphone",
  openDevice: () => Microphone.open(soundTakeSeconds),
  accept: "audio/*,.wav",
  convert: asWav,
  look: soundLook,
});
