// The list of models. Each has a card, with what can be done to it.
import { swatch } from "../../explain/page/curves.js";
import { byId, html } from "../../explain/page/dom.js";
import { saveFolder } from "./archive.js";
import { offerC } from "./export.js";
import { downloadLink, isFolder } from "./inputs.js";
import { actionButton, commandLine, messageLines, showLines } from "./messages.js";
import { Run } from "./models.js";
import { filledFields, flagWords } from "./settings.js";
import { dataName } from "./sources.js";
import { choose, chosen, listen, models, removeModel, startRun } from "./state.js";
import { textPart } from "./text.js";

/** @import {Model} from "./models.js" */

/** @type {Map<Model, ReturnType<typeof modelCard>>} */
const cards = new Map();

/** The card's own settings for learning in integers. @param {Model} model */
function learningForm(model) {
  const template = /** @type {HTMLTemplateElement} */ (byId("keep-learning"));
  const form = /** @type {HTMLFormElement} */ (template.content.children[0].cloneNode(true));
  const part = (/** @type {string} */ selector) =>
    /** @type {HTMLElement} */ (form.querySelector(selector));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { file, data } = model;
    if (!file || !data) return;
    const own = filledFields(form);
    const name = [`${model.name}, then in integers`, ...flagWords(own)].join(" ");
    const flags = {
      net: file.path,
      ...(data.path ? { data: data.path } : {}),
      arithmetic: "integer",
      ...own,
    };
    startRun(flags, { data, start: file, name });
  });
  const update = () => {
    part(".own-data").textContent = model.data
      ? `It learns from its own data: ${dataName(model.data)}.`
      : "This model has no data yet. Give it a file with many samples in part 1, such as a table.";
    part("button").toggleAttribute("disabled", !model.data);
    part(".for-pictures").hidden = !["digits", "pictures"].includes(model.facts?.takes ?? "");
  };
  return { form, update };
}

/** A button, and the place for the C that it makes. The C goes when the model changes. @param {Model} model */
function exportPart(model) {
  const place = html("div", { class: "exported" });
  let [file, data] = [model.file, model.data];
  const button = actionButton("Make C", async () => {
    if (model instanceof Run && model.isTraining) model.setPaused(true);
    let made, from;
    do {
      from = model.file; // a run may still finish the batches that it has begun
      place.replaceChildren(html("p", {}, "Making C…"));
      made = await offerC(model);
    } while (from !== model.file && !model.isTraining);
    place.replaceChildren(...(from === model.file ? made : []));
  });
  const update = () => {
    if (file !== model.file || data !== model.data) place.replaceChildren();
    [file, data] = [model.file, model.data];
  };
  return { button, place, update };
}

/** If the model's data is a folder, its command needs that folder as it was then. @param {Model} model */
function folderPart(model) {
  const button = actionButton("", () => model.data && saveFolder(model.data));
  const line = html("p", {}, "It needs the takes that it learned from, unpacked: ", button);
  const update = () => {
    const { data } = model;
    line.hidden = !data || !isFolder(data);
    if (!line.hidden && !button.textContent) button.textContent = `Save ${data?.path}.zip`;
  };
  return { line, update };
}

/** @param {Model} model */
function modelCard(model) {
  const choice = html("input", { type: "radio", name: "model" });
  choice.addEventListener("change", () => choose(model));
  const [status, score] = [html("span", { class: "status" }), html("b", { class: "score" })];
  const caution = html("small");
  const messages = html("div", { role: "status" });
  const [exported, learning] = [exportPart(model), learningForm(model)];

  const run = model instanceof Run ? model : null;
  const pause = actionButton("Pause", () => run?.setPaused(!run.isPaused));
  const step = actionButton("One step", () => run?.step(), true);
  const save = actionButton("Save", () => {
    const file = (model.saved = model.file);
    if (file) downloadLink(file.path, file.files[file.path]).click();
  });
  const goOn = actionButton("Keep learning in integers…", () => {
    goOn.ariaExpanded = `${!learning.form.toggleAttribute("hidden")}`;
  });
  const remove = actionButton("Remove", () => {
    removeModel(model);
    byId("models").focus();
  });

  const [command, log] = [html("code", { class: "command" }), html("pre", { tabindex: 0 })];
  const details = html("details", {}, html("summary", {}, "Its command"), command, log);
  const [folder, text] = [folderPart(model), textPart(model)];
  command.after(folder.line, text.line);
  if (run?.network) {
    const { path, files } = run.network;
    command.after(html("p", {}, "It needs your network file: ", downloadLink(path, files[path])));
  }
  const element = html(
    "li",
    {},
    html("label", {}, choice, run && swatch(run.style), html("bdi", {}, model.name)),
    html("p", {}, score, " ", status, caution),
    html("div", { class: "buttons" }, pause, step, save, exported.button, goOn, remove),
    learning.form,
    details,
    messages,
    exported.place,
  );

  const update = () => {
    status.textContent = model.status;
    score.textContent = model.score;
    caution.textContent = (model.score && model.data?.caution) ?? "";
    pause.textContent = run?.isPaused ? "Continue" : "Pause";
    pause.hidden = step.hidden = !run?.isUnfinished;
    save.disabled = exported.button.disabled = goOn.disabled = !model.file;
    goOn.hidden = model.facts?.takes === "text";
    details.hidden = model.words.length === 0;
    if (command.textContent !== commandLine(model.words))
      command.textContent = commandLine(model.words);
    log.textContent = model.log.join("\n");
    const notes = model.log.filter((line) => /^(Warning|Note):/.test(line));
    showLines(messages, messageLines({ notes, failure: model.failure }));
    exported.update();
    learning.update();
    folder.update();
    text.update();
  };
  model.addEventListener("change", update);
  update();
  return { element, choice };
}

listen(["models"], () => {
  for (const [model, { element }] of cards) {
    if (!models.includes(model) && cards.delete(model)) element.remove();
  }
  for (const model of models.filter((one) => !cards.has(one))) {
    const card = modelCard(model);
    cards.set(model, card);
    byId("models").append(card.element);
  }
});
listen(["chosen"], () => {
  for (const [model, { choice }] of cards) choice.checked = model === chosen;
});
