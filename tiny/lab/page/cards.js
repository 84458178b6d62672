// One model in the list, with what can be done to it.
import { swatch } from "../../explain/page/curves.js";
import { html } from "../../explain/page/dom.js";
import { announce, commandLine, messageLines } from "./messages.js";
import { Run, filesOf } from "./models.js";
import { RemoteCore } from "./remote.js";

/** @typedef {import("./models.js").Model} Model */

const converter = new RemoteCore();

/**
 * @param {string} label
 * @param {() => unknown} act
 */
function actionButton(label, act) {
  const button = html("button", { type: "button" }, label);
  button.addEventListener("click", () => Promise.resolve(act()).catch(announce));
  return button;
}

/**
 * @param {string} name
 * @param {Blob} blob
 */
function downloadLink(name, blob) {
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  return html("a", { href, download: name }, name);
}

/** Freezes the model if it is not frozen yet, and offers its C. @param {Model} model */
async function offerC(model) {
  const stem = model.path.replace(/\.[^.]*$/, "").replace(/[^A-Za-z0-9]+/g, "_");
  const name = /^[A-Za-z]/.test(stem) ? stem : "model";
  const frozen = model.isFrozen ? model.path : `${name}-frozen.tiny`;
  const commands = [["convert", frozen, `${name}.c`]];
  if (!model.isFrozen) commands.unshift(["quantize", model.path, "--out", frozen]);
  const wanted = [`${name}.c`, `${name}.h`, ...(model.isFrozen ? [] : [frozen])];

  const said = await converter.call("ask", commands, filesOf(model.file), wanted);
  if (said.failure) return messageLines(said);
  const links = wanted.flatMap((path) => [" ", downloadLink(path, said.files[path])]);
  const transcript = [...commands.map(commandLine), "", ...said.lines].join("\n");
  return [html("p", {}, "Save:", ...links), html("pre", {}, transcript), ...messageLines(said)];
}

/**
 * @param {Model} model
 * @param {{choose: () => void, remove: () => void, learn: () => void}} actions
 */
export function modelCard(model, { choose, remove, learn }) {
  const choice = html("input", { type: "radio", name: "model" });
  choice.addEventListener("change", choose);
  const [status, score] = [html("span", { class: "status" }), html("b", { class: "score" })];
  const [messages, exported] = [
    html("div", { role: "status" }),
    html("div", { class: "exported" }),
  ];
  const log = html("pre", { tabindex: 0 });

  const run = model instanceof Run ? model : null;
  const pause = actionButton("Pause", () => run?.setPaused(!run.isPaused));
  const step = actionButton("One step", () => run?.step());
  const save = actionButton("Save", () => {
    if (model.blob) downloadLink(model.path, model.blob).click();
  });
  const makeC = actionButton("Make C", async () => {
    exported.replaceChildren(...(await offerC(model)));
  });
  const goOn = actionButton("Keep learning in integers", async () => learn());
  const buttons = [pause, step, save, makeC, goOn, actionButton("Remove", remove)];

  const command = html("code", { class: "command" }, commandLine(model.words));
  const details = html("details", {}, html("summary", {}, "Its command"), command, log);
  details.hidden = model.words.length === 0;
  const element = html(
    "li",
    {},
    html("label", {}, choice, run && swatch(run.style), html("bdi", {}, model.name)),
    html("p", {}, score, " ", status),
    html("div", { class: "buttons" }, ...buttons),
    details,
    messages,
    exported,
  );

  const update = () => {
    status.textContent = model.status;
    score.textContent = model.score;
    pause.textContent = run?.isPaused ? "Continue" : "Pause";
    pause.hidden = step.hidden = !run || run.phase === "over" || run.phase === "needs table";
    save.disabled = makeC.disabled = goOn.disabled = !model.blob;
    log.textContent = model.log.join("\n");
    const notes = model.log.filter((line) => /^(Warning|Note):/.test(line));
    const lines = messageLines({ notes, failure: model.failure });
    if (lines.length !== messages.children.length) messages.replaceChildren(...lines);
  };
  model.addEventListener("change", update);
  update();
  return { element, choice };
}
