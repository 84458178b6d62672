// Files that the user opens or drops on the page. A file is a model, data to learn from, or a sample.
import { byId } from "../../explain/page/dom.js";
import { offerSample } from "./asking.js";
import { editNetwork } from "./editor.js";
import { fileButton, readInput } from "./inputs.js";
import { hideAlert } from "./messages.js";
import { ImportedModel, OpenedModel, factsOf } from "./models.js";
import { fillForm, kindOf, readForm, showKind } from "./settings.js";
import { keepTable, sourceOf } from "./sources.js";
import { addModel, beginWaitingRuns, chosen, tell } from "./state.js";

/** @import {Input} from "./inputs.js" */

/** @param {File} file */
const isModelFile = ({ name }) => /\.(tiny|json|onnx|tflite)$/i.test(name);
/** @param {File} file */
const isTableFile = ({ name }) => /\.(csv|tsv|txt|data|npz|xlsx?|ods)(\.gz)?$/i.test(name);

/** @param {Input} input */
async function openModel(input) {
  if (/\.(onnx|tflite)$/i.test(input.path)) {
    const imported = new ImportedModel(input);
    addModel(imported);
    return imported.convert({});
  }
  const facts = await factsOf(input);
  if (!facts.has_weights) return editNetwork(await input.files[input.path].text());
  const model = new OpenedModel(input.path);
  model.hold(input, facts);
  addModel(model);
}

/** Shows the table in the form. The form's other settings stay, except those about columns. @param {Input} table */
function openTable(table) {
  keepTable(table);
  if (kindOf(readForm()) !== "table") showKind("table");
  const settings = readForm();
  if (settings.data !== table.path) {
    fillForm({ ...settings, data: table.path, "label-column": "", task: "", ignore: "" });
  }
  beginWaitingRuns();
  tell("form");
}

/**
 * Models are opened first, so that a model and its sample can be dropped together.
 * @param {File[]} files
 * @param {string} [section] the id of the part of the page that they were dropped on
 */
async function openDropped(files, section) {
  for (const file of files.filter(isModelFile)) await openModel(await readInput(file));
  const others = files.filter((file) => !isModelFile(file));
  if (others.length === 0) return;
  const { take } = sourceOf(kindOf(readForm()));
  if (section === "training" && take) return take(others);
  // A text model has a prompt in place of a file, so a text is always something to learn from.
  const isAboutText = kindOf(readForm()) === "text" || chosen?.facts?.takes === "text";
  if (isAboutText && others.every(({ name }) => /\.(txt|md)$/i.test(name))) {
    if (kindOf(readForm()) !== "text") showKind("text");
    return sourceOf("text").take?.(others);
  }
  // A table is data to learn from, unless it is clearly meant for the chosen model.
  const wantsRows = chosen instanceof OpenedModel && chosen.facts?.takes === "rows";
  const areRowsForModel =
    section === "asking" ? chosen?.facts?.takes === "rows" : wantsRows && section !== "training";
  for (const file of others) {
    const input = await readInput(file);
    if (isTableFile(file) && !areRowsForModel) openTable(input);
    else await offerSample(chosen, input);
  }
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const files = [...(event.dataTransfer?.files ?? [])];
  if (files.length === 0) return; // such as text that is dragged into a field
  event.preventDefault();
  hideAlert();
  openDropped(files, /** @type {Element} */ (event.target).closest("section")?.id);
});

byId("open-model").replaceWith(
  fileButton("Open a model…", async ([file]) => openModel(await readInput(file)), {
    id: "open-model-file",
  }),
);
byId("open-table").replaceWith(
  fileButton("Your CSV…", async ([file]) => openTable(await readInput(file)), {
    id: "open-table-file",
  }),
);
