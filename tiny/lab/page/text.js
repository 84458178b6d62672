// Text as data to learn from: the bundled sentences of the manual, a pasted text, or a user's file.
import { countText, withCount } from "../../explain/page/curves.js";
import { byId, html } from "../../explain/page/dom.js";
import { downloadLink, fileButton, fileInput, readInput } from "./inputs.js";
import { bundle, startingKit } from "./remote.js";
import { ownNetwork } from "./settings.js";
import { sources } from "./sources.js";
import { listen, tell } from "./state.js";

/** @import {Input} from "./inputs.js" */
/** @import {Model} from "./models.js" */

/** @typedef {{input: Input, characters: number}} CountedText */

const [manualPath, pastedPath] = ["tiny-manual.txt", "pasted.txt"];
const leastCharacters = 1000;
/** A usual run reads less than a million, and it would spend most of its time scoring a longer text. */
const mostCharacters = 5_000_000;
const textChoice = /** @type {HTMLSelectElement} */ (byId("text-choice"));
const pasteArea = /** @type {HTMLTextAreaElement} */ (byId("pasted"));

/** Unlike `length`, this counts an emoji once, as the command does. @param {string} text */
const charactersIn = (text) => text.replace(/[\udc00-\udfff]/g, "").length;

/** @type {(path: string, blob: Blob, text: string) => CountedText} */
const countedText = (path, blob, text) => ({
  input: fileInput(path, blob),
  characters: charactersIn(text),
});

/** By path. @type {Map<string, CountedText>} */
const texts = new Map();
let [pastedText, savedText] = ["", ""];

const manualText = { path: manualPath, files: {} };
texts.set(manualPath, { input: manualText, characters: bundle.manualCharacters });

function keepPasted() {
  pastedText = pasteArea.value;
  texts.set(pastedPath, countedText(pastedPath, new Blob([pastedText]), pastedText));
}

/** Throws unless the file is a text. @param {File} file @returns {Promise<CountedText>} */
export async function readText(file) {
  const { path, files } = await readInput(file);
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(await files[path].arrayBuffer());
  } catch {
    throw new Error(`${path}: it is not UTF-8 text. Save it as plain text in UTF-8, or paste it`);
  }
  const isTaken = [manualPath, pastedPath, ownNetwork].includes(path);
  return countedText(isTaken ? `my-${path}` : path, files[path], text);
}

/** @param {File[]} files */
async function openTexts(files) {
  for (const file of files) {
    const text = await readText(file);
    const { path } = text.input;
    if (!texts.has(path)) textChoice.append(html("option", { value: path }, path));
    texts.set(path, text);
    textChoice.value = path;
    tell("form");
  }
}

/** Why a text of this size is refused. It is empty if the size is right. @param {number} characters */
function sizeProblem(characters) {
  if (characters < leastCharacters) {
    return `, which is too little to learn from. Give at least ${countText(leastCharacters)}`;
  }
  return characters > mostCharacters
    ? `, which is too much for the lab. Give at most ${countText(mostCharacters)}, or use the command`
    : "";
}

/** @param {string} path */
function textToLearn(path) {
  const text = texts.get(path);
  if (!text) throw new Error(`A link cannot hold the text ${path}. Open that file, and train`);
  const { input, characters } = text;
  const [name, problem] = [path === pastedPath ? "The pasted text" : path, sizeProblem(characters)];
  if (problem) throw new Error(`${name} has ${withCount(characters, "character")}${problem}`);
  return input;
}

function showCount() {
  const { characters } = /** @type {CountedText} */ (texts.get(textChoice.value));
  const advice = characters < 30_000 ? ", so expect few real words. 30,000 or more are better" : "";
  byId("text-size").textContent =
    `It has ${withCount(characters, "character")}${sizeProblem(characters) || advice}.`;
  pasteArea.classList.toggle("unused", textChoice.value !== pastedPath);
}

/** A link that saves a text under the name that a run's command uses. @param {Input} text */
async function textLink(text) {
  const link = downloadLink(
    text.path,
    text.files[text.path] ?? (await startingKit).files[text.path],
  );
  const content = text === texts.get(pastedPath)?.input ? pastedText : null;
  link.addEventListener("click", () => (savedText = content ?? savedText));
  return link;
}

/** The line of a card that offers the text which its command reads. @param {Model} model */
export function textPart(model) {
  const line = html("p", { hidden: "" }, "It needs this text: ");
  const update = async () => {
    if (!line.hidden || !model.data || model.settings?.kind !== "text") return;
    line.hidden = false;
    line.append(await textLink(model.data));
  };
  return { line, update };
}

sources.set("text", {
  nets: ["examples/small_gpt.json", "gpt"],
  path: () => textChoice.value,
  show: (path) => (textChoice.value = texts.has(path) ? path : pastedPath),
  find: textToLearn,
  hasUnsaved: () => pastedText !== "" && pastedText !== savedText,
  take: openTexts,
});

keepPasted();
listen(["form"], showCount);
// The form hears of this event afterwards, and tells the rest of the page.
pasteArea.addEventListener("input", () => {
  keepPasted();
  textChoice.value = pastedPath;
});
byId("open-text").replaceWith(fileButton("Your own file…", openTexts, { id: "open-text-file" }));
byId("save-text").addEventListener("click", async () => {
  const { input } = /** @type {CountedText} */ (texts.get(textChoice.value));
  (await textLink(input)).click();
});
