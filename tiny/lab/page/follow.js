// Part 4: the page of `tiny explore`, for the chosen model and its sample, in a frame.
import { byId, html } from "../../explain/page/dom.js";
import { shownAnswer } from "./asking.js";
import { filesOf } from "./inputs.js";
import { commandLine, messageLines } from "./messages.js";
import { RemoteCore, coalesced } from "./remote.js";
import { sampleOf, sampleWords } from "./samples.js";
import { chosen, listen } from "./state.js";

/** @import {Input} from "./inputs.js" */
/** @import {Model} from "./models.js" */
/** @import {Sample} from "./samples.js" */

const explorer = new RemoteCore();
const rightClass = /** @type {HTMLSelectElement} */ (byId("right-class"));
const rightValues = /** @type {HTMLInputElement} */ (byId("right-values"));

/**
 * What the frame shows. `place` is the number that is chosen in it.
 * @type {{model: Model, file: Input, sample: Sample, url: string, frame: HTMLIFrameElement, place: string} | null}
 */
let explored = null;
let isFollowing = false;
let followTimer = 0;

function dropExplored() {
  if (explored) URL.revokeObjectURL(explored.url);
  explored = null;
  for (const id of ["explored", "follow-messages"]) byId(id).replaceChildren();
}

const updateExplored = coalesced(async () => {
  const [model, file, sample] = [chosen, chosen?.file, chosen && sampleOf(chosen)];
  if (!model || !file || !sample) return dropExplored();
  const words = ["explore", file.path, ...sampleWords(sample), "--out", "page.html"];
  if (!byId("for-classes").hidden && rightClass.value) words.push("--label", rightClass.value);
  const target = byId("for-values").hidden ? "" : rightValues.value.replaceAll(" ", "");
  if (target) words.push(`--target=${target}`);
  const said = await explorer.call("ask", [words], filesOf(file, sample), ["page.html"]);
  if (model !== chosen) return;

  // The new page opens on the same number, so the user can watch it change during training.
  const place = explored?.model === model ? explored.place : "";
  dropExplored();
  byId("follow-messages").append(
    html("code", { class: "command" }, commandLine(words)),
    ...messageLines(said),
  );
  if (!said.failure) {
    const url = URL.createObjectURL(new Blob([said.files["page.html"]], { type: "text/html" }));
    const frame = html("iframe", { src: `${url}${place}`, title: "Every number of this answer" });
    byId("explored").append(frame);
    explored = { model, file, sample, url, frame, place };
  }
  markIfOld();
});

/** Says so if the model or the sample has changed since the page was made, and returns whether it has. */
function markIfOld() {
  const isOld = !chosen || explored?.file !== chosen.file || explored.sample !== sampleOf(chosen);
  byId("explored-earlier").hidden = !(explored && isOld);
  return isOld;
}

/** Shows the field for the label or the target of the backward pass, whichever this model needs. */
function offerTargets() {
  const task = chosen?.facts?.frozen ? "" : shownAnswer?.task;
  byId("for-classes").hidden = task !== "classify";
  byId("for-values").hidden = task !== "regress";
  const names = ["", ...(shownAnswer && task === "classify" ? shownAnswer.names : [])];
  if (`${names}` === `${[...rightClass.options].map(({ value }) => value)}`) return;
  rightClass.replaceChildren(
    ...names.map((name) => html("option", { value: name }, name || "its own answer")),
  );
}

listen(["answer"], offerTargets);
listen(["chosen", "sample"], () => {
  byId("follow").toggleAttribute("disabled", !chosen?.file || !sampleOf(chosen));
  if (explored && explored.model !== chosen) dropExplored();
  clearTimeout(followTimer);
  if (markIfOld() && isFollowing && !chosen?.isTraining) {
    followTimer = window.setTimeout(updateExplored, 400);
  }
});

addEventListener("message", ({ source, data }) => {
  if (explored && source === explored.frame.contentWindow) explored.place = data;
});
byId("follow").addEventListener("click", async () => {
  isFollowing = true;
  await updateExplored();
  byId("follow-messages").scrollIntoView();
});
byId("targets").addEventListener("change", () => {
  if (explored) explored.place = explored.place.replace(/&label=\d+/, ""); // the frame's own choice
  if (isFollowing) updateExplored();
});
