// The heading, and the parts of the guide that depend on the recording.
import { gridOf, liveliest, readingText, recording } from "./data.js";
import { byId, html, percent, rounded } from "./dom.js";
import { listed, named } from "./names.js";

/** What the model made of the sample, if that can be said in a few words. */
function answerText() {
  const { task, outcome, output, outputNames, outputOffsets } = recording;
  if (outcome.answer !== undefined && task === "generate") {
    return [
      ", and expects ",
      named(outcome.answer),
      ` next (${percent(outcome.probability ?? 0)})`,
    ];
  }
  if (outcome.answer !== undefined) {
    return [" as “", named(outcome.answer), `” (${percent(outcome.probability ?? 0)})`];
  }
  if (task !== "regress" || outputNames.length === 0 || outputNames.length > 8) return [];
  const targets = outputNames.map((name, i) => [
    named(name),
    ` ${readingText(outputOffsets, output, i, 4)}`,
  ]);
  return [" as ", ...listed(targets, ", ")].filter((part) => part !== null);
}

function fillingText() {
  const count = recording.stages[0].origins?.filter((origin) => origin > 0).length;
  const text = `with ${count} filled-in value${count === 1 ? "" : "s"}`;
  return count ? [" ", html("small", { class: "filled" }, text)] : [];
}

/** One of the sample's own codes. */
function exampleText() {
  const input = recording.stages[0].codes;
  if (!input)
    return "The input is different: it holds the numbers of tokens, which are pieces of text.";
  const { scale, zero } = gridOf(input);
  const code = input.codes[liveliest(recording.stages[0].passes.forward.int8)];
  const sum = `${rounded(scale)} × (${code} - ${zero}) = ${rounded(scale * (code - zero), 3)}`;
  return `In this input, code ${code} stands for ${sum}.`;
}

export function noBackwardText() {
  const { whyNoBackward, task, stages } = recording;
  const canAim = task === "regress" && stages[0].passes.forward.float !== null;
  const remedy = canAim ? " Make the page again with tiny explore --target." : "";
  return `There is no backward pass here: ${whyNoBackward}.${remedy}`;
}

export function introduce() {
  const { model, sample, whyNoBackward } = recording;
  document.title = `${model} · tiny explore`;
  byId("heading").replaceChildren(
    named(model),
    " reads ",
    named(sample),
    ...answerText(),
    ...fillingText(),
  );
  byId("example").textContent = exampleText();
  byId("about-attention").hidden = !recording.stages.some((stage) => stage.maps);
  if (recording.tokens.length > 0) byId("axis3").previousSibling?.replaceWith("step ");
  if (!whyNoBackward) return;
  // The button can still be pressed, and then says why. A phone would not show its title.
  Object.assign(byId("backward"), { ariaDisabled: "true", title: whyNoBackward });
  byId("about-backward").textContent = noBackwardText();
}

export function showGuide() {
  byId("guide").toggleAttribute("open", true);
  byId("layers").scrollTo(0, 0);
  byId("guide").querySelector("summary")?.focus();
}
