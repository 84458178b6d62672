// What is chosen, how far its story has got, and what the buttons and keys do about it.
import { contains, liveliest, offsetOf, recording } from "./data.js";
import { byId, percent, rounded } from "./dom.js";
import { Inspector } from "./inspector.js";
import { NetworkView } from "./network.js";
import { Story } from "./story.js";

/** @import {Choice, Place} from "./data.js" */

class Explorer {
  step = 0;
  timer = 0;
  /** @type {"" | "play" | "slide"} */
  running = "";

  /** @param {Choice} choice */
  constructor(choice) {
    this.network = this.listLayers(false);
    this.story = new Story(choice);
    this.inspector = this.inspect();
    this.goTo(Infinity);
  }

  /** @param {boolean} backward */
  listLayers(backward) {
    byId("forward").setAttribute("aria-pressed", `${!backward}`);
    byId("backward").setAttribute("aria-pressed", `${backward}`);
    return new NetworkView(backward, (choice, weight) => this.clicked(choice, weight));
  }

  inspect() {
    this.network.mark(this.story.choice);
    return new Inspector(this.story, (choice) => this.clicked(choice));
  }

  /** @type {(choice: Choice, step?: number) => void} */
  open(choice, step = Infinity) {
    const backward = choice.pass !== "forward";
    if (backward !== this.network.backward) this.network = this.listLayers(backward);
    this.story = new Story(choice);
    this.inspector = this.inspect();
    this.goTo(step);
  }

  /** @type {(choice: Choice, weight?: number[]) => void} */
  clicked(choice, weight) {
    this.stop();
    this.open(choice);
    if (weight) {
      this.goTo(this.story.terms.findIndex((term) => `${term.readings[1].at}` === `${weight}`));
    } else if (this.story.stage.product && !matchMedia("(prefers-reduced-motion)").matches) {
      this.play();
    }
  }

  /** @param {number} step */
  goTo(step) {
    this.step = Math.max(0, Math.min(step, this.story.steps - 1));
    this.inspector.show(this.step);
  }

  get isAtEnd() {
    return this.step === this.story.steps - 1;
  }

  /** @type {(name: "play" | "slide", tick: () => boolean) => void} until `tick` says false */
  start(name, tick) {
    this.running = name;
    byId(name).setAttribute("aria-pressed", "true");
    this.timer = window.setInterval(() => tick() || this.stop(), 150);
  }

  stop() {
    clearInterval(this.timer);
    if (this.running) byId(this.running).setAttribute("aria-pressed", "false");
    this.running = "";
  }

  /** A long sum goes several terms at a time, so that none takes more than a few seconds. */
  play() {
    if (this.isAtEnd) this.goTo(0);
    const count = this.story.terms.length;
    this.start("play", () => {
      const stride = Math.max(1, Math.min(Math.ceil(count / 30), count - this.step));
      this.goTo(this.step + stride);
      return !this.isAtEnd;
    });
  }

  slide() {
    this.start("slide", () => {
      const { choice, results } = this.story;
      this.open({ ...choice, offset: (choice.offset + 1) % results.int8.length });
      return true;
    });
  }

  /** In a plain list, rows and columns are channels too. @type {(axis: number, by: number) => void} */
  move(axis, by) {
    const { choice, results } = this.story;
    const at = /** @type {Place} */ ([...this.story.at]);
    at[axis > 1 && results.dims[2] * results.dims[3] === 1 ? 1 : axis] += by;
    if (!contains(results.dims, at)) return;
    this.open(
      { ...choice, offset: offsetOf(results.dims, at) },
      this.isAtEnd ? Infinity : this.step,
    );
  }

  /** @param {number} place among the pictures of the left half */
  openSheet(place) {
    const sheet = this.network.sheets[place];
    if (!sheet) return;
    this.open({
      stage: sheet.stage,
      pass: sheet.pass,
      offset: liveliest(sheet.picture.field.values),
    });
  }

  /** @param {number} by */
  nextSheet(by) {
    this.openSheet(this.network.placeAmongSheets(this.story.choice) + by);
  }

  /** @param {boolean} backward */
  turn(backward) {
    if (backward === this.network.backward || recording.whyNoBackward) return;
    const { stage } = this.story.choice;
    this.network = this.listLayers(backward);
    this.openSheet(
      Math.max(
        0,
        this.network.sheets.findIndex((sheet) => sheet.stage === stage),
      ),
    );
  }

  /** To the value that the current term reads. */
  follow() {
    const reading = this.story.terms[this.story.termAt(this.step)]?.readings[0];
    if (!reading || reading.padding) return;
    const { from, dims } = this.story.operands[reading.operand];
    if (from) this.open({ ...from, offset: offsetOf(dims, reading.at) });
  }
}

function introduce() {
  const { model, sample, outcome, whyNoBackward } = recording;
  document.title = `${model} · tiny explore`;
  const targets = outcome.targets?.map(([name, value]) => `${name} ${rounded(value)}`).join(", ");
  const answer =
    outcome.answer === undefined
      ? targets === undefined
        ? ""
        : ` as ${targets}`
      : ` as “${outcome.answer}” (${percent(outcome.probability ?? 0)})`;
  byId("heading").textContent = `${model} reads ${sample}${answer}`;
  if (whyNoBackward) Object.assign(byId("backward"), { disabled: true, title: whyNoBackward });
}

/** @param {Explorer} explorer */
function listen(explorer) {
  /** @type {Record<string, () => void>} by the button's id */
  const buttons = {
    start: () => explorer.goTo(0),
    back: () => explorer.goTo(explorer.step - 1),
    play: () => explorer.play(),
    next: () => explorer.goTo(explorer.step + 1),
    end: () => explorer.goTo(Infinity),
    slide: () => explorer.slide(),
    forward: () => explorer.turn(false),
    backward: () => explorer.turn(true),
  };
  /** @type {Record<string, () => void>} */
  const keys = {
    s: buttons.start,
    b: buttons.back,
    " ": buttons.play,
    n: buttons.next,
    e: buttons.end,
    k: buttons.slide,
    g: () => explorer.turn(!explorer.network.backward),
    p: () => explorer.follow(),
    ArrowLeft: () => explorer.move(3, -1),
    ArrowRight: () => explorer.move(3, 1),
    ArrowUp: () => explorer.move(2, -1),
    ArrowDown: () => explorer.move(2, 1),
    "[": () => explorer.move(1, -1),
    "]": () => explorer.move(1, 1),
    "{": () => explorer.move(0, -1),
    "}": () => explorer.move(0, 1),
    PageUp: () => explorer.nextSheet(-1),
    PageDown: () => explorer.nextSheet(1),
  };
  /** Anything stops an animation, and its own button does nothing else. @param {() => void} action */
  const act = (action) => {
    const onlyStops = action === buttons[explorer.running];
    explorer.stop();
    if (!onlyStops) action();
  };
  for (const [id, action] of Object.entries(buttons)) {
    byId(id).addEventListener("click", (event) => {
      if (event.detail > 0) byId(id).blur(); // after the mouse, Space still means play
      act(action);
    });
  }
  const position = /** @type {HTMLInputElement} */ (byId("position"));
  position.addEventListener("input", () => act(() => explorer.goTo(position.valueAsNumber)));
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isTheControls =
      target === position ? key.startsWith("Arrow") : target !== document.body && key === " ";
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]{}".includes(key);
    if (!keys[key] || isTheControls || isShortcut) return;
    event.preventDefault();
    act(keys[key]);
  });
}

introduce();
const firstProduct = Math.max(
  0,
  recording.stages.findIndex((stage) => stage.product),
);
const brightest = liveliest(recording.stages[firstProduct].output.int8);
listen(new Explorer({ stage: firstProduct, pass: "forward", offset: brightest }));
