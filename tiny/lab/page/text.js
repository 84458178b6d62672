// Text as data to learn from: the bundled sentences of the manual, a pasted text, or a user's file.
import { countText } from "../../explain/page/curves.js";
import { byId, html } from "../../explain/page/dom.js";
import { downloadLink, fileButton, fileInput, readInput } from "./inputs.js";
import { bundle, startingKit } from "./remote.js";
import { sources } from "./sources.js";
import { listen, tell } from "./state.js";

/** @import {Input} from "./inputs.js" */

/** @typedef {{input: Input, characters: number}} CountedText */

const [manualPath, pastedPath] = ["tiny-manual.txt", "pasted.txt"];
const leastCharacters = 1000;
const textChoice = /** @type {HTMLSelectElement} */ (byId("text-choice"));
const pasteArea = /** @type {HTMLTextAreaElement} */ (byId("pasted"));

/** Unlike `length`, this counts an emoji once, as the command does. @param {string} text */
const charactersIn = (text) => text.replace(/[\udc00-\udfff]/g, "").length;

/** By path. @type {Map<string, CountedText>} */
const texts = new Map();
let [pastedText, savedText] = ["", ""];

const manualText = { path: manualPath, files: {} };
texts.set(manualPath, { input: manualText, characters: bundle.manualCharacters });

function keepPasted() {
  pastedText = pasteArea.value;
  const input = fileInput(pastedPath, new Blob([pastedText]));
  texts.set(pastedPath, { input, characters: charactersIn(pastedText) });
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
  const ownPath = [manualPath, pastedPath].includes(path) ? `my-${path}` : path;
  return { input: fileInput(ownPath, files[path]), characters: charactersIn(text) };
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

/** @param {string} path */
function textToLearn(path) {
  const text = texts.get(path);
  if (!text) throw new Error(`A link cannot hold the text ${path}. Open that file, and train`);
  if (text.characters < leastCharacters) {
    const [name, has] = [path === pastedPath ? "The pasted text" : path, sizeText(text)];
    throw new Error(
      `${name} has ${has}, which is too little to learn from. Give at least ${countText(leastCharacters)}`,
    );
  }
  return text.input;
}

/** @param {CountedText} text */
const sizeText = ({ characters }) =>
  `${countText(characters)} character${characters === 1 ? "" : "s"}`;

function showCount() {
  const text = /** @type {CountedText} */ (texts.get(textChoice.value));
  const advice =
    text.characters < leastCharacters
      ? ` A network needs at least ${countText(leastCharacters)}.`
      : text.characters < 30_000
        ? " That is little, so expect few real words. Try 30,000 or more."
        : "";
  byId("text-size").textContent = `It has ${sizeText(text)}.${advice}`;
  pasteArea.classList.toggle("unused", textChoice.value !== pastedPath);
}

/** A link that saves a text under the name that a run's command uses. @param {Input} text */
export async function textLink(text) {
  const link = downloadLink(
    text.path,
    text.files[text.path] ?? (await startingKit).files[text.path],
  );
  const content = text === texts.get(pastedPath)?.input ? pastedText : null;
  link.addEventListener("click", () => (savedText = content ?? savedText));
  return link;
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
