// Part 1: the chosen model's answer, with the controls that suit what this model takes.
import { byId, html } from "../../explain/page/dom.js";
import { outputView, seenView, verdict } from "./answer.js";
import { fileButton, fileInput, filesOf, readInput } from "./inputs.js";
import { messageLines, showLines } from "./messages.js";
import { ImportedModel, OpenedModel, Run } from "./models.js";
import { clearPad, padPicture, setUpPad } from "./pad.js";
import { RemoteCore, coalesced } from "./remote.js";
import { sampleIn, sampleOf, sampleWords, setSample, turnSample } from "./samples.js";
import { filledFields } from "./settings.js";
import { chosen, listen, mistakeChoice, tell } from "./state.js";

/** @import {Answer} from "./answer.js" */
/** @import {Input} from "./inputs.js" */
/** @import {Model} from "./models.js" */
/** @import {Sample} from "./samples.js" */

const answerer = new RemoteCore();
const importForm = /** @type {HTMLFormElement} */ (byId("import-options"));
const invitations = {
  digits: "Draw a digit",
  pictures: "Give it a picture",
  rows: "Give it a row",
  sound: "Give it a sound",
  text: "",
};

/** @type {Answer | null} */
export let shownAnswer = null;
/** The latest file that a model did not take. @type {{model: Model, input: Input, why: string} | null} */
let refused = null;
/** @type {Sample | null} the sample that the pad shows */
let drawing = null;
/** @type {Model | null} the model whose options the form shows */
let imported = null;

/**
 * @param {Input} file of the model
 * @param {Sample} sample
 * @param {string} mistake
 */
async function ask(file, sample, mistake = "") {
  const words = ["answer", file.path, ...sampleWords(sample)];
  if (mistake) words.push("--mistake", mistake);
  const said = await answerer.call("ask", [words], filesOf(file, sample), []);
  return {
    said,
    answer: /** @type {Answer | null} */ (said.failure ? null : JSON.parse(said.lines[0])),
  };
}

/**
 * Makes a user's file the model's sample. If the model refuses the file, it keeps the sample that it had.
 * @param {Model | null} model
 * @param {Input} input
 */
export async function offerSample(model, input) {
  if (!model?.file) throw new Error(`${input.path}: there is no model to ask yet`);
  const { said, answer } = await ask(model.file, { ...input, index: 0 });
  refused = answer ? null : { model, input, why: said.failure };
  if (!answer) return updateAnswer();
  if (answer.samples > 1 && model instanceof OpenedModel) {
    model.data = input;
    model.changed();
    return setSample(model, sampleIn(input, 0));
  }
  setSample(model, { ...input, index: 0, count: answer.samples });
}

/** What stands in the place of an answer. @param {Model | null} model */
function idleText(model) {
  if (model?.facts && model.file) return invitations[model.facts.takes];
  if (model instanceof Run && model.isUnfinished) return "The run is starting…";
  return model ? "This card has no model to ask" : "There is no model to ask";
}

/**
 * @param {Sample | null} sample
 * @param {Answer | null} answer
 */
function sampleName(sample, answer) {
  const name = sample?.name ?? sample?.path ?? "";
  if (!answer || answer.samples === 1) return name;
  const row = answer.place.startsWith("row") ? `, ${answer.place} of the file` : "";
  return `${name}: ${answer.index + 1} of ${answer.samples}${row}`;
}

const updateAnswer = coalesced(async () => {
  const [model, sample] = [chosen, chosen && sampleOf(chosen)];
  const file = model?.facts?.takes === "text" ? null : model?.file;
  // A model without ranges cannot be frozen, so it cannot make a mistake. Part 3 says so.
  const mistake = model?.facts?.has_ranges ? mistakeChoice.value : "";
  const { said, answer } = file && sample ? await ask(file, sample, mistake) : { answer: null };
  if (model !== chosen) return;
  if (sample && answer) {
    if (sample.index !== answer.index && sample.place !== undefined) sample.place = answer.index;
    [sample.index, sample.count] = [answer.index, answer.samples];
  }

  const idle = said?.failure ? "No answer" : idleText(model);
  showLines(byId("verdict"), [html("span", {}, ...(answer ? verdict(answer) : [idle]))]);
  byId("seen").replaceChildren(...(answer ? [seenView(answer)] : []));
  byId("output").replaceChildren(...(answer ? outputView(answer) : []));
  byId("sample-name").textContent = sampleName(sample, answer);
  const refusal = { notes: [], failure: refused?.model === model ? refused.why : "" };
  showLines(byId("answer-messages"), [
    ...messageLines(refusal),
    ...(said ? messageLines(said) : []),
  ]);
  shownAnswer = answer;
  tell("answer");
});

/** Shows the controls for what the chosen model takes. */
function fitControls() {
  const takes = chosen?.file ? (chosen.facts?.takes ?? "") : "";
  byId("chosen-name").textContent = chosen?.name ?? "";
  for (const part of byId("asking").querySelectorAll("[data-takes]")) {
    part.toggleAttribute("hidden", !part.getAttribute("data-takes")?.split(" ").includes(takes));
  }
  byId("answering").hidden = takes === "text";
  const sample = chosen && sampleOf(chosen);
  byId("turning").hidden = !chosen?.data && (sample?.count ?? 1) === 1;
  if (drawing && sample !== drawing && takes === "digits") clearPad();
}

function fitImportForm() {
  byId("import").hidden = !(chosen instanceof ImportedModel);
  if (!(chosen instanceof ImportedModel)) return;
  const needsHelp = Boolean(chosen.failure || chosen.facts?.needs_pixels);
  if (needsHelp || chosen !== imported) byId("import").toggleAttribute("open", needsHelp);
  byId("needs-pixels").hidden = !chosen.facts?.needs_pixels;
  if (chosen === imported) return;
  imported = chosen;
  for (const control of /** @type {Iterable<HTMLInputElement>} */ (
    importForm.querySelectorAll("[name]")
  )) {
    control.value = chosen.options[control.name] ?? "";
  }
}

listen(["sample"], () => (refused = null));
listen(["chosen", "sample"], fitControls);
listen(["chosen"], fitImportForm);
listen(["chosen", "sample", "mistake"], updateAnswer);

setUpPad(() => {
  drawing = { ...fileInput("drawing.png", padPicture()), index: 0, count: 1 };
  if (chosen) setSample(chosen, drawing);
});
byId("clear").addEventListener("click", () => chosen && setSample(chosen, null));
byId("previous").addEventListener("click", () => chosen && turnSample(chosen, -1));
byId("next").addEventListener("click", () => chosen && turnSample(chosen, 1));
byId("open-sample").replaceWith(
  fileButton("Photo or file…", async ([file]) => offerSample(chosen, await readInput(file)), {
    id: "open-sample-file",
  }),
);
byId("own-row").addEventListener("submit", (event) => {
  event.preventDefault();
  const { value } = /** @type {HTMLInputElement} */ (byId("row"));
  offerSample(chosen, fileInput("row.csv", new Blob([value, "\n"])));
});
importForm.addEventListener("submit", (event) => event.preventDefault());
importForm.addEventListener("change", async () => {
  const model = chosen;
  if (!(model instanceof ImportedModel)) return;
  await model.convert(filledFields(importForm));
  if (refused?.model === model && model.file) offerSample(model, refused.input);
});
