// Part 1: the microphone or the camera gives the chosen model one sample after another.
import { byId } from "../../explain/page/dom.js";
import { Camera, delay, millisecondsInFrame } from "./camera.js";
import { DeviceSwitch } from "./devices.js";
import { fileInput } from "./inputs.js";
import { Microphone } from "./microphone.js";
import { sampleOf, setSample } from "./samples.js";
import { chosen, listen } from "./state.js";

/** @import {Facts} from "./models.js" */
/** @import {Sample} from "./samples.js" */

/** @type {Sample | null} the latest sample from a device */
let liveSample = null;

/**
 * A slow model skips samples, because asking.js always takes the newest one.
 * @param {Facts["takes"]} takes
 * @param {{label: string, path: string, name: string}} words for the button and for the samples
 * @param {(facts: Facts) => Promise<Microphone | Camera>} open
 */
function offerLive(takes, { label, path, name }, open) {
  const feed = async () => {
    const [{ device }, model] = [control, chosen];
    while (model && device && device === control.device) {
      const file = device.latest();
      if (file) {
        liveSample = { ...fileInput(path, file), index: 0, count: 1, name };
        setSample(model, liveSample);
      }
      await delay(millisecondsInFrame);
    }
  };
  const facts = () => /** @type {Facts} */ (chosen?.facts);
  const control = new DeviceSwitch([label, "Stop"], () => open(facts()), feed);
  control.button.classList.add("main");
  const parts = [control.button, control.view, control.messages];
  byId("live").append(...parts);

  listen(["chosen"], () => {
    const suits = Boolean(chosen?.file) && facts().takes === takes;
    for (const part of parts) part.hidden = !suits;
    if (!suits) control.turnOff();
  });
  // The user has asked about another sample, which the device must not push away.
  listen(["sample"], () => {
    if (control.device && chosen && sampleOf(chosen) !== liveSample) control.turnOff();
  });
}

offerLive("sound", { label: "Listen", path: "microphone.wav", name: "The microphone" }, (facts) =>
  Microphone.open(facts.window / facts.sample_rate),
);
offerLive(
  "pictures",
  { label: "Use the camera", path: "camera.png", name: "The camera" },
  ({ input: [, height, width] }) => Camera.open(width, height),
);
