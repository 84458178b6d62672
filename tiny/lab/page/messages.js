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

/** Shows a problem that does not belong to one part of the page. @param {unknown} problem */
export function announce(problem) {
  const text = problem instanceof Error ? problem.message : String(problem);
  byId("alert-text").replaceChildren(problemLine(text));
  byId("alert").hidden = false;
}

/** A word as a shell needs it. @param {string} word */
export function shellWord(word) {
  return /^[\w.,/=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {string[]} words */
export function commandLine(words) {
  return `tiny ${words.map(shellWord).join(" ")}`;
}
