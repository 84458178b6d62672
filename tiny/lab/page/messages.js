// Telling the user what the command said, and what went wrong.
import { byId, html } from "../../explain/page/dom.js";

/** @param {string} text */
const asSentence = (text) => `${text}${/[.?]$/.test(text) ? "" : "."}`;

/** @param {string} text */
export function problemLine(text) {
  return html("p", { class: "problem" }, html("b", {}, "✗ "), asSentence(text));
}

/** @param {{notes: string[], failure: string}} said */
export function messageLines({ notes, failure }) {
  const lines = notes.map((note) =>
    html("p", { class: note.startsWith("Warning:") ? "warning" : "note" }, note),
  );
  return failure ? [...lines, problemLine(failure)] : lines;
}

/**
 * Replaces the lines in a live region only if they differ, because a screen reader reads them again.
 * @param {HTMLElement} region
 * @param {HTMLElement[]} lines
 */
export function showLines(region, lines) {
  const text = lines.map((line) => line.textContent).join("");
  if (text !== region.textContent) region.replaceChildren(...lines);
}

/** Shows a problem that does not belong to one part of the page. @param {unknown} problem */
export function announce(problem) {
  const text = problem instanceof Error ? problem.message : String(problem);
  byId("alert-text").replaceChildren(problemLine(text));
  byId("alert").hidden = false;
}

export function hideAlert() {
  byId("alert").hidden = true;
}

/**
 * The second click of a double click does nothing, because the first may have moved another button
 * under the pointer.
 * @param {string} label
 * @param {() => unknown} act
 */
export function actionButton(label, act, takesDoubleClicks = false) {
  const button = html("button", { type: "button" }, label);
  button.addEventListener("click", ({ detail }) => (takesDoubleClicks || detail < 2) && act());
  return button;
}

/** A word as a shell needs it. @param {string} word */
function shellWord(word) {
  return /^[\w.,/=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {string[]} words */
export function commandLine(words) {
  return `tiny ${words.map(shellWord).join(" ")}`;
}
