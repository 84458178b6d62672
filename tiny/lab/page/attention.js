// A written text in which the user can choose a token, and the attention of that token.
import { byId, html } from "../../explain/page/dom.js";
import { shareBar } from "./answer.js";

/** @import {Attending, Writing} from "./writer.js" */

const writtenText = byId("written");
const [layerChoice, headChoice] = ["attention-layer", "attention-head"].map(
  (id) => /** @type {HTMLSelectElement} */ (byId(id)),
);

/** @typedef {{writing: Writing, place: number, attending: Attending}} Attended */

/** @type {Attended | null} */
let attended = null;

/** @param {Writing} writing */
export const tokenNoun = (writing) => (writing.has_word_pieces ? "token" : "character");

/** A sign for a token that cannot be seen, so that it can be clicked and shaded. @param {string} text */
const signOf = (text) => (text === "" ? "▹" : text === "\n" ? "↵" : "");

/** @param {Writing | null} writing */
export function showWriting(writing) {
  const spans = (writing?.tokens ?? []).map(({ text, from }, place) => {
    const isGiven = place < (writing?.given ?? 0);
    const span = html("span", { id: `token-${place}`, role: "option" }, text);
    if (isGiven) span.className = "given";
    if (signOf(text)) span.dataset.sign = signOf(text);
    span.ariaLabel = JSON.stringify(text);
    if (from === null) span.ariaDisabled = "true";
    return span;
  });
  writtenText.replaceChildren(...spans);
  writtenText.hidden = !writing;
  showAttention(null);
}

/** Keeps the choice if the new options have it. @param {HTMLSelectElement} choice @param {string[]} names */
function offerNames(choice, names) {
  const { value, options } = choice;
  if (`${names}` === `${[...options].map((option) => option.value)}`) return;
  choice.replaceChildren(...names.map((name) => html("option", { value: name }, name)));
  if (names.includes(value)) choice.value = value;
}

/** @type {(name: string, ...cells: (string | Node)[]) => HTMLElement} */
const tokenRow = (name, ...cells) =>
  html(
    "tr",
    {},
    html("th", { scope: "row" }, html("bdi", {}, name)),
    ...cells.map((cell) => html("td", {}, cell)),
  );

/** Says which position is shown. @param {Attended} shown */
function readingSentence({ writing, place, attending: { names, next } }) {
  const [noun, earlier] = [tokenNoun(writing), names.length - 1];
  const seen = earlier === 0 ? "nothing" : `the ${earlier === 1 ? noun : `${earlier} ${noun}s`}`;
  const following = next.find(({ number }) => number === writing.tokens[place + 1]?.number);
  const verb = place + 1 < writing.given ? "The prompt goes on with " : "Then it wrote ";
  const isMadeUp = place === 0 && writing.given === 1 && writing.tokens[0].text === "";
  return [
    isMadeUp ? "With no prompt, the model begins by reading " : "The model has just read ",
    html("bdi", {}, names[earlier]),
    `. It sees this ${noun} and ${seen} before it, and predicts the next one. `,
    ...(following ? [verb, html("bdi", {}, following.name), "."] : []),
  ];
}

/** The mean of the heads' shares. @param {{shares: number[]}[]} heads */
const meanShares = (heads) =>
  (heads[0]?.shares ?? []).map(
    (_, step) => heads.reduce((sum, { shares }) => sum + shares[step], 0) / heads.length,
  );

/** Shades the text for one head or for all, and lists its numbers. @param {Attended | null} shown */
export function showAttention(shown) {
  attended = shown;
  const spans = /** @type {HTMLElement[]} */ ([...writtenText.children]);
  for (const [place, span] of spans.entries()) {
    span.ariaSelected = `${place === shown?.place}`;
    span.classList.remove("seen");
    for (const name of ["style", "title"]) span.removeAttribute(name);
  }
  byId("attention").hidden = !shown;
  if (!shown) return writtenText.removeAttribute("aria-activedescendant");
  const { writing, place, attending } = shown;
  writtenText.setAttribute("aria-activedescendant", spans[place].id);
  byId("reading").replaceChildren(...readingSentence(shown));
  byId("in-float").hidden = ["int8", "simulated"].includes(writing.arithmetic);

  offerNames(
    layerChoice,
    attending.layers.map(({ name }) => name),
  );
  const heads = attending.layers[layerChoice.selectedIndex]?.heads ?? [];
  offerNames(headChoice, ["mean of all", ...Object.keys(heads)]);
  const head = heads[headChoice.selectedIndex - 1];
  byId("attention").classList.toggle("all-heads", !head);
  const shares = head?.shares ?? meanShares(heads);
  const back = (/** @type {number} */ step) => shares.length - 1 - step;
  const largest = Math.max(...shares);
  for (const [step, share] of shares.entries()) {
    const span = spans[place - back(step)];
    span.classList.add("seen");
    span.style.setProperty("--weight", `${share / largest}`);
    if (head) span.title = `weight ${head.weights[step]}`;
  }
  const largestFirst = [...shares.keys()].sort((a, b) => shares[b] - shares[a] || b - a);
  byId("attended").replaceChildren(
    ...largestFirst
      .filter((step) => shares[step] > 0)
      .map((step) =>
        tokenRow(
          attending.names[step],
          `${back(step)}`,
          `${head?.weights[step] ?? ""}`,
          shareBar(shares[step]),
        ),
      ),
  );
  byId("predicted").replaceChildren(
    ...attending.next.map(({ name, probability }) => tokenRow(name, shareBar(probability))),
  );
}

/**
 * Lets the user choose a token with the pointer or the keys.
 * @param {() => number | null} current
 * @param {(place: number | null) => void} pick
 */
export function setUpPicking(current, pick) {
  writtenText.addEventListener("click", ({ target }) => {
    const place = [...writtenText.children].indexOf(/** @type {Element} */ (target));
    if (place >= 0 && !writtenText.children[place].ariaDisabled) pick(place);
  });
  writtenText.addEventListener("keydown", (event) => {
    const first = writtenText.querySelectorAll("[aria-disabled]").length;
    const [last, place] = [writtenText.children.length - 1, current()];
    const isLeftToRight = getComputedStyle(writtenText).direction === "ltr";
    const [earlier, later] = isLeftToRight ? ["Left", "Right"] : ["Right", "Left"];
    /** @type {Record<string, number | null>} */
    const moves = {
      [`Arrow${earlier}`]: Math.max((place ?? last + 1) - 1, first),
      [`Arrow${later}`]: Math.min((place ?? first - 1) + 1, last),
      Home: first,
      End: last,
      Escape: null,
    };
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    pick(moves[event.key]);
  });
}

for (const choice of [layerChoice, headChoice]) {
  choice.addEventListener("change", () => showAttention(attended));
}
