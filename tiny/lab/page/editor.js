// The form's network as a file that the user can edit, with its layers or its error underneath.
import { byId, html } from "../../explain/page/dom.js";
import { fileInput, filesOf } from "./inputs.js";
import { messageLines } from "./messages.js";
import { RemoteCore, coalesced, startingKit } from "./remote.js";
import { flagWords, kindOf, ownNetwork, readForm, useOwnNetwork } from "./settings.js";
import { sourceOf } from "./sources.js";
import { listen, tell } from "./state.js";

/** @import {Settings} from "./settings.js" */

const editorPanel = /** @type {HTMLDetailsElement} */ (byId("editor"));
const editorText = /** @type {HTMLTextAreaElement} */ (byId("network-text"));
const checker = new RemoteCore();
/** The settings that decide the shapes of a preset. */
const shapingFlags = ["data", "label-column", "task", "ignore", "input", "group-pattern"];

/** The text of the form's network. Throws if its data cannot be read. @param {Settings} settings */
async function networkText(settings) {
  const { net, network } = settings;
  const bundled = (await startingKit).files[net];
  if (network || bundled) return network ?? bundled.text();
  const data = sourceOf(kindOf(settings)).find(settings.data);
  const shaping = Object.entries(settings).filter(([name]) => shapingFlags.includes(name));
  const words = ["network", net, ...flagWords(Object.fromEntries(shaping)), "--out", ownNetwork];
  const said = await checker.call("ask", [words], filesOf(data), [ownNetwork]);
  if (said.failure) throw new Error(said.failure);
  return said.files[ownNetwork].text();
}

const updateEditor = coalesced(async () => {
  if (!editorPanel.open) return;
  const settings = readForm();
  /** @type {import("./core.js").Said} */
  let said = { lines: [], notes: [], failure: "" };
  try {
    const text = await networkText(settings);
    if (JSON.stringify(readForm()) !== JSON.stringify(settings)) return; // the user has typed since
    if (text.trim() !== editorText.value.trim()) editorText.value = text;
    const { files } = fileInput(ownNetwork, new Blob([text]));
    said = await checker.call("ask", [["summary", ownNetwork]], files, []);
  } catch (error) {
    if (!readForm().network) editorText.value = "";
    said.failure = /** @type {Error} */ (error).message;
  }
  const layers = said.failure ? [] : [html("pre", { tabindex: 0 }, said.lines.join("\n"))];
  byId("network-layers").replaceChildren(...layers, ...messageLines(said));
});

/** @param {string} text of a network file */
export function editNetwork(text) {
  useOwnNetwork(text);
  editorPanel.open = true;
  tell("form");
}

listen(["form"], updateEditor);
editorPanel.addEventListener("toggle", updateEditor);
editorText.addEventListener("input", () => useOwnNetwork(editorText.value));
