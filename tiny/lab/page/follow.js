// The page of `tiny explore`, for the chosen model and sample, in a frame.
import { byId, html } from "../../explain/page/dom.js";
import { commandLine, messageLines } from "./messages.js";
import { filesOf } from "./models.js";
import { RemoteCore } from "./remote.js";

const explorer = new RemoteCore();
const rightClass = /** @type {HTMLSelectElement} */ (byId("right-class"));
const rightValues = /** @type {HTMLInputElement} */ (byId("right-values"));
/** @type {{model: import("./models.js").Model, url: string, frame: HTMLIFrameElement, place: string} | null} */
let explored = null;

addEventListener("message", ({ source, data }) => {
  if (explored && source === explored.frame.contentWindow) explored.place = data;
});

export const isFollowing = () => explored !== null;

/**
 * Shows the field for the label or the target of the backward pass, whichever this model needs.
 * @param {import("./answer.js").Answer | null} answer
 * @param {boolean} isFrozen
 */
export function offerTargets(answer, isFrozen) {
  const task = isFrozen ? "" : answer?.task;
  byId("for-classes").hidden = task !== "classify";
  byId("for-values").hidden = task !== "regress";
  const names = ["", ...(answer && task === "classify" ? answer.names : [])];
  if (`${names}` === `${[...rightClass.options].map(({ value }) => value)}`) return;
  rightClass.replaceChildren(
    ...names.map((name) => html("option", { value: name }, name || "its own answer")),
  );
}

/**
 * @param {import("./models.js").Model} model
 * @param {import("./answer.js").Sample} sample
 */
export async function showExplored(model, sample) {
  const words = ["explore", model.path, sample.path, "--out", "page.html"];
  if (sample.index > 0) words.push("--index", `${sample.index}`);
  if (rightClass.value) words.push("--label", rightClass.value);
  const target = byId("for-values").hidden ? "" : rightValues.value.replaceAll(" ", "");
  if (target) words.push(`--target=${target}`);
  const said = await explorer.call("ask", [words], filesOf(model.file, sample), ["page.html"]);
  byId("follow-messages").replaceChildren(
    html("code", { class: "command" }, commandLine(words)),
    ...messageLines(said),
  );
  byId("explored").hidden = said.failure !== "";
  if (said.failure) return;

  // The new page opens on the same number, so the user can watch it change during training.
  const place = explored?.model === model ? explored.place : "";
  if (explored) URL.revokeObjectURL(explored.url);
  const url = URL.createObjectURL(new Blob([said.files["page.html"]], { type: "text/html" }));
  const frame = html("iframe", {
    src: `${url}${place}`,
    title: "Every number of this answer",
  });
  byId("explored").replaceChildren(frame);
  explored = { model, url, frame, place };
}
