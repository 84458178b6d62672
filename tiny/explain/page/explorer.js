// The chosen number, the current step of its explanation, and the ways to move to another number.
import { Trail, viewInAddress } from "./address.js";
import { otherAimsText, showLabel } from "./aim.js";
import { aimAt, contains, liveliest, offsetOf, recording } from "./data.js";
import { byId, rounded } from "./dom.js";
import { noBackwardText } from "./guide.js";
import { Inspector } from "./inspector.js";
import { givesScores } from "./names.js";
import { NetworkView } from "./network.js";
import { Player } from "./player.js";
import { busiestUseOf, Story } from "./story.js";

/** @import {View} from "./address.js" */
/** @import {Aim, Choice, Pass, Place, Sheet} from "./data.js" */

/** The winning class, or else the largest absolute value. In a text, it is in the last step. @type {(stage: number, pass: Pass) => Choice} */
function firstLook(stage, pass) {
  const { int8 } = /** @type {Sheet} */ (recording.stages[stage].passes[pass]);
  const { tokens, stages } = recording;
  const isScores =
    pass === "forward" && (tokens.length > 0 ? stage === stages.length - 1 : givesScores(stage));
  const stride = tokens.length || 1;
  const candidates = int8.filter((_, offset) => offset % stride === stride - 1);
  const best = liveliest(candidates, isScores ? (score) => score : Math.abs);
  return { stage, pass, offset: best * stride + stride - 1 };
}

function openingView() {
  return {
    choice: firstLook(recording.firstStage, "forward"),
    step: Infinity,
    aim: recording.aims[0],
  };
}

/** Shows a message until the next step. @param {string} text */
function notify(text) {
  byId("notice").textContent = text;
}

/**
 * Scrolls to the title of the story. On a phone the story lies under the layers, and may be far
 * down. A title that is above the screen stays there while the user picks values of the same sheet.
 * @param {boolean} isNewSheet
 */
function bringTitleIntoView(isNewSheet) {
  if (isNewSheet) byId("title").parentElement?.scrollTo(0, 0);
  const { top } = byId("title").getBoundingClientRect();
  const covered = byId("buttons").getBoundingClientRect().bottom;
  if (top > innerHeight / 2) scrollBy(0, top - innerHeight / 3);
  else if (isNewSheet && top < covered) scrollBy(0, top - covered - 8);
}

export class Explorer {
  step = 0;
  player = new Player();
  trail = new Trail((view) => this.restore(view));

  constructor() {
    this.network = this.listLayers(false);
    this.story = new Story(openingView().choice);
    this.inspector = this.inspect();
    this.restore(viewInAddress());
    if (!location.hash) byId("layers").scrollTo(0, 0); // a newcomer starts at the guide
  }

  /** @returns {View} */
  get view() {
    return {
      choice: this.story.choice,
      step: this.isAtEnd ? Infinity : this.step,
      aim: recording.aim,
    };
  }

  get isAtEnd() {
    return this.step === this.story.steps - 1;
  }

  /** @param {boolean} backward */
  listLayers(backward) {
    byId("forward").setAttribute("aria-pressed", `${!backward}`);
    byId("backward").setAttribute("aria-pressed", `${backward}`);
    showLabel(backward);
    return new NetworkView(
      backward,
      (choice) => this.clicked(choice),
      (stage, weight) => this.showAtWork(stage, weight),
    );
  }

  inspect() {
    this.network.mark(this.story.choice);
    return new Inspector(
      this.story,
      (choice) => this.clicked(choice),
      (step, key) => {
        this.player.stop();
        if (key === undefined) this.goTo(step);
        else this.open({ ...this.story.choice, key }, step);
      },
    );
  }

  /** @type {(choice: Choice, step?: number) => void} */
  open(choice, step = Infinity) {
    const backward = choice.pass !== "forward";
    if (backward !== this.network.backward) this.network = this.listLayers(backward);
    this.story = new Story(choice);
    this.inspector = this.inspect();
    this.goTo(step);
  }

  /** Opens a view from which Back returns to this one. @type {(choice: Choice, step?: number) => void} */
  jump(choice, step = Infinity) {
    this.player.stop();
    const { stage, pass } = this.story.choice;
    this.trail.jump(this.view, { choice, step, aim: recording.aim });
    this.open(choice, step);
    bringTitleIntoView(choice.stage !== stage || choice.pass !== pass);
  }

  /** @param {Aim} aim */
  useAim(aim) {
    if (aim === recording.aim) return;
    aimAt(aim);
    this.network = this.listLayers(this.network.backward);
  }

  /** The number and the step stay, so that they can be compared. @param {number} place in `recording.aims` */
  chooseLabel(place) {
    const aim = recording.aims[place];
    if (!aim) {
      showLabel(true);
      return notify(otherAimsText());
    }
    const { view } = this;
    this.trail.jump(view, { ...view, aim });
    this.useAim(aim);
    this.open(view.choice, view.step);
    notify(`The loss is now ${rounded(aim.loss)}.`);
  }

  /** @param {View | null} view */
  restore(view) {
    const { choice, step, aim } = view ?? openingView();
    this.player.stop();
    this.useAim(aim);
    this.open(choice, step);
    if (!view && location.hash) notify("The link names a value that this page does not have.");
  }

  /** Call this when the colours or the width change. */
  redraw() {
    this.network = this.listLayers(this.network.backward);
    this.open(this.story.choice, this.step);
  }

  /** @param {number} step */
  goTo(step) {
    this.step = Math.max(0, Math.min(step, this.story.steps - 1));
    this.inspector.show(this.step);
    this.network.markWeight(this.story.choice.stage, this.story.weightAt(this.step));
    this.trail.note(this.view);
    byId("return").toggleAttribute("disabled", !this.trail.canGoBack);
    notify("");
  }

  /** @param {Choice} choice */
  clicked(choice) {
    this.jump(choice);
    if (this.story.isSum && !matchMedia("(prefers-reduced-motion)").matches) this.play();
  }

  /** @type {(stage: number, weight: Place) => void} */
  showAtWork(stage, weight) {
    const offset = busiestUseOf(recording.stages[stage], weight);
    if (offset === null)
      return notify("No output uses that weight: the padding cuts off all of its products.");
    const choice = { stage, pass: /** @type {const} */ ("forward"), offset };
    const { terms } = new Story(choice);
    this.jump(
      choice,
      terms.findIndex((term) => `${term.readings[1].at}` === `${weight}`),
    );
  }

  /** A long sum goes several terms at a time, so that it takes only a few seconds. */
  play() {
    if (this.isAtEnd) this.goTo(0);
    const count = this.story.terms.length;
    this.player.start("play", () => {
      const stride = Math.max(1, Math.min(Math.ceil(count / 30), count - this.step));
      this.goTo(this.step + stride);
      return !this.isAtEnd;
    });
  }

  slide() {
    this.player.start("slide", () => {
      const { choice, results } = this.story;
      this.open({ ...choice, offset: (choice.offset + 1) % results.int8.length });
      return true;
    });
  }

  /** The step stays, so that one term can be watched as the window moves. @type {(axis: number, index: number) => void} */
  moveTo(axis, index) {
    const { choice, results } = this.story;
    const at = /** @type {Place} */ ([...this.story.at]);
    at[axis] = index;
    if (Number.isInteger(index) && contains(results.dims, at)) {
      this.open({ ...choice, offset: offsetOf(results.dims, at) }, this.view.step);
    } else {
      this.open(choice, this.step);
      notify(`Choose a number from 0 to ${results.dims[axis] - 1}.`);
    }
  }

  /** Without rows, up and down change the channel. In a list, all arrows do. @type {(axis: number, by: number) => void} */
  move(axis, by) {
    const { at, results } = this.story;
    const isLine = results.dims[2] === 1 && (axis === 2 || results.dims[3] === 1);
    const side = axis > 1 && isLine ? 1 : axis;
    this.moveTo(side, at[side] + by);
  }

  /** @param {number} place among the sheets of the list of layers */
  openSheet(place) {
    const sheet = this.network.sheets[place];
    if (sheet) this.jump(firstLook(sheet.stage, sheet.pass));
  }

  /** @param {number} by */
  nextSheet(by) {
    this.openSheet(this.network.placeAmongSheets(this.story.choice) + by);
  }

  /** @param {boolean} backward */
  turn(backward) {
    if (backward === this.network.backward) return;
    if (recording.whyNoBackward) return notify(noBackwardText());
    const { stage } = this.story.choice;
    this.network = this.listLayers(backward);
    const place = this.network.sheets.findIndex((sheet) => sheet.stage === stage);
    this.openSheet(Math.max(0, place));
  }

  /** To the value that the current term reads. */
  follow() {
    const origin = this.story.originAt(this.step);
    if (origin) this.jump(origin);
    else notify("No single layer made this value.");
  }

  /** To the gradient and the update of the current term's weight. */
  followWeight() {
    const update = this.story.updateAt(this.step);
    if (update) this.jump(update);
    else notify("This term has no weight with a gradient.");
  }
}
