// How the writing of a run improves. Each run keeps a few of its earlier models, and they all write
// with the same prompt and seed.
import { countText } from "../../explain/page/curves.js";
import { html } from "../../explain/page/dom.js";
import { Run } from "./models.js";
import { allRuns, listen } from "./state.js";
import { writingOf } from "./writer.js";

/** @import {Input} from "./inputs.js" */
/** @import {Model} from "./models.js" */

/** @typedef {{step: number, file: Input, flags?: string, text?: string}} Draft */

/** @type {WeakMap<Model, Draft[]>} */
const drafts = new WeakMap();
const draftLength = 64;

/** How many batches the model's file has learned from. It is null for an opened file. @param {Model} model */
export function stepOf(model) {
  if (!(model instanceof Run) || !model.record) return null;
  const { step, status, kept_epoch, epoch_batches } = model.record;
  return status === "finished" && kept_epoch > 0
    ? Math.min(step, kept_epoch * epoch_batches)
    : step;
}

// The writing changes fastest at the start, so each draft has three times the steps of the one before.
listen(["models"], () => {
  for (const run of allRuns()) {
    const [{ file, facts }, step, kept] = [run, stepOf(run), drafts.get(run) ?? []];
    if (!file || facts?.takes !== "text" || !step) continue;
    if (step >= 3 * (kept.at(-1)?.step ?? 0)) drafts.set(run, [...kept, { step, file }]);
  }
});

/**
 * The rows of the table of drafts that are older than `step`. A draft is written again only for other flags.
 * @param {Model} model
 * @param {number} step
 * @param {string[]} flags of `tiny generate`, without --length
 */
export async function draftRows(model, step, flags) {
  const earlier = (drafts.get(model) ?? []).filter((draft) => draft.step < step);
  for (const draft of earlier.filter((it) => it.flags !== JSON.stringify(flags))) {
    const { said, result } = await writingOf(draft.file, [...flags, "--length", `${draftLength}`]);
    const written = result?.tokens.slice(result.given).map(({ text }) => text);
    [draft.flags, draft.text] = [JSON.stringify(flags), written?.join("") ?? said.failure];
  }
  return earlier.map((draft) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, countText(draft.step)),
      html("td", { dir: "auto" }, (draft.text ?? "").replaceAll("\n", "↵")),
    ),
  );
}
