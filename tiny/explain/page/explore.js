// Starts the page of tiny explore, and says what its buttons and keys do.
import { listLabels } from "./aim.js";
import { byId } from "./dom.js";
import { Explorer } from "./explorer.js";
import { introduce, showGuide } from "./guide.js";
import { showMask } from "./mask.js";

introduce();
showMask();
listLabels();
const explorer = new Explorer();

/** @type {Record<string, () => void>} by the button's id */
const buttons = {
  start: () => explorer.goTo(0),
  previous: () => explorer.goTo(explorer.step - 1),
  play: () => explorer.play(),
  next: () => explorer.goTo(explorer.step + 1),
  end: () => explorer.goTo(Infinity),
  slide: () => explorer.slide(),
  forward: () => explorer.turn(false),
  backward: () => explorer.turn(true),
  return: () => explorer.trail.goBack(),
  follow: () => explorer.follow(),
  "follow-weight": () => explorer.followWeight(),
  "previous-part": () => explorer.goTo(explorer.inspector.tables.nextPart(explorer.step, -1)),
  "next-part": () => explorer.goTo(explorer.inspector.tables.nextPart(explorer.step, 1)),
  help: showGuide,
};

/** @type {Record<string, () => void>} */
const keys = {
  s: buttons.start,
  b: buttons.previous,
  " ": buttons.play,
  n: buttons.next,
  e: buttons.end,
  k: buttons.slide,
  r: buttons.return,
  p: buttons.follow,
  w: buttons["follow-weight"],
  "?": buttons.help,
  g: () => explorer.turn(!explorer.network.backward),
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

/** Every action stops an animation. The animation's own button only stops it. @param {() => void} action */
function act(action) {
  const onlyStops = action === buttons[explorer.player.running];
  explorer.player.stop();
  if (!onlyStops) action();
}

/** Whether the browser, or the control that has the focus, needs a key. @param {KeyboardEvent} event */
function isTaken({ key, target, ctrlKey, metaKey, altKey }) {
  if ((ctrlKey || metaKey || altKey) && !"[]{}".includes(key)) return true;
  if (!(target instanceof Element)) return false;
  if (target.matches("input, select") && key.startsWith("Arrow")) return true;
  return key === " " && target.matches("button, summary, select");
}

for (const [id, action] of Object.entries(buttons)) {
  byId(id).addEventListener("click", () => act(action));
}
document.addEventListener("click", ({ detail, target }) => {
  // A clicked button gives up the focus, so that Space still means play.
  if (detail > 0 && target instanceof Element) target.closest("button")?.blur();
});
document.addEventListener("keydown", (event) => {
  if (!keys[event.key] || isTaken(event)) return;
  event.preventDefault();
  act(keys[event.key]);
});

/** @type {(id: string, type: string, use: (value: number) => void) => void} */
function onValue(id, type, use) {
  const control = /** @type {HTMLInputElement} */ (byId(id));
  control.addEventListener("focus", () => explorer.player.stop());
  control.addEventListener(type, () => act(() => use(parseFloat(control.value))));
}
onValue("position", "input", (step) => explorer.goTo(step));
onValue("label", "change", (place) => explorer.chooseLabel(place));
onValue("sheet", "change", (place) => explorer.openSheet(place));
for (const axis of [0, 1, 2, 3])
  onValue(`axis${axis}`, "change", (to) => explorer.moveTo(axis, to));

for (const query of ["(prefers-color-scheme: dark)", "(max-width: 800px)"]) {
  matchMedia(query).addEventListener("change", () => explorer.redraw());
}
