// Keeps the current view in the URL, and returns to earlier views. The URL uses tiny step's words:
// #layer=conv2&pass=forward&at=1,3,4&step=13
import { contains, offsetOf, placeOf, recording } from "./data.js";

/** @import {Aim, Choice, Pass, Place} from "./data.js" */
/** @typedef {{choice: Choice, step: number, aim: Aim}} View a step of Infinity is the last */

/** @type {Record<Pass, string>} */
const passWords = { forward: "forward", input: "input-grad", weight: "weight-grad" };

/** @param {View} view */
function fragmentOf({ choice: { stage, pass, offset, key }, step, aim }) {
  const { dims } = /** @type {{dims: Place}} */ (recording.stages[stage].passes[pass]);
  const at = placeOf(dims, offset).slice(pass === "weight" ? 0 : 1);
  const layer = new URLSearchParams({ layer: recording.stages[stage].name });
  const label = aim === recording.aims[0] ? "" : `&label=${aim.label}`;
  return `#${layer}&pass=${passWords[pass]}${label}&at=${at}${key === undefined ? "" : `&key=${key}`}${step < Infinity ? `&step=${step + 1}` : ""}`;
}

/** Null if the URL names no value of this recording. @returns {View | null} */
export function viewInAddress() {
  const words = new URLSearchParams(location.hash.slice(1));
  const stage = recording.stages.findIndex(({ name }) => name === words.get("layer"));
  const passes = /** @type {Pass[]} */ (Object.keys(passWords));
  const pass = passes.find((it) => passWords[it] === (words.get("pass") ?? "forward"));
  const dims = stage >= 0 && pass && recording.stages[stage].passes[pass]?.dims;
  const label = words.get("label");
  const aim = recording.aims.find((it) => label === null || `${it.label}` === label);
  if (!dims || !aim) return null;
  const given = (words.get("at") ?? "0").split(",").map(Number);
  if (pass !== "weight") given.unshift(0);
  const at = /** @type {Place} */ ([0, 1, 2, 3].map((axis) => given[axis] ?? 0));
  if (given.length > 4 || !at.every(Number.isInteger) || !contains(dims, at)) return null;
  const step = Math.floor(Number(words.get("step")) || Infinity) - 1;
  const key = /^\d+$/.test(words.get("key") ?? "") ? Number(words.get("key")) : undefined;
  return { choice: { stage, pass, offset: offsetOf(dims, at), key }, step, aim };
}

/** Returns whether the browser allowed the change. @type {(method: "pushState" | "replaceState", view: View, depth: number) => boolean} */
function writeAddress(method, view, depth) {
  // Tell the lab. A lab that was opened from a file is not allowed to read its frame's URL.
  if (parent !== window) parent.postMessage(fragmentOf(view), "*");
  try {
    history[method]({ depth }, "", location.href.split("#")[0] + fragmentOf(view));
    return true;
  } catch {
    return false; // as in a sandboxed frame
  }
}

// Earlier views are kept in the browser's history. A frame would share that history with the page
// around it, so in a frame they are kept in a list.
export class Trail {
  /** @type {View[]} */
  earlier = [];
  timer = 0;

  /** @param {(view: View | null) => void} show */
  constructor(show) {
    this.show = show;
    addEventListener("popstate", () => {
      clearTimeout(this.timer);
      show(viewInAddress());
    });
  }

  /** How many of the browser's earlier entries are this page's. @returns {number} */
  get depth() {
    return history.state?.depth ?? 0;
  }

  get canGoBack() {
    return this.earlier.length + this.depth > 0;
  }

  /** Browsers limit how often a URL may change, so this waits for a pause. @param {View} view */
  note(view) {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => writeAddress("replaceState", view, this.depth), 200);
  }

  /** @type {(from: View, to: View) => void} */
  jump(from, to) {
    if (fragmentOf(from) === fragmentOf(to)) return;
    const isInHistory =
      window.top === window &&
      writeAddress("replaceState", from, this.depth) &&
      writeAddress("pushState", to, this.depth + 1);
    if (!isInHistory) this.earlier.push(from);
  }

  goBack() {
    clearTimeout(this.timer);
    const view = this.earlier.pop();
    if (view) this.show(view);
    else if (this.depth > 0) history.back();
  }
}
