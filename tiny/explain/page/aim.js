// What the backward pass aims at: the field for its label, and the words about its loss.
import { recording } from "./data.js";
import { byId, html, rounded } from "./dom.js";
import { named } from "./names.js";

/** Says how to get the gradients that this page does not hold. Empty if it holds all. */
export function otherAimsText() {
  const { aims, outcome, task } = recording;
  if (aims[0].label === null) {
    return task === "segment"
      ? ""
      : "To aim at other values, make the page again with tiny explore --target.";
  }
  if (aims.length === outcome.classes) return "";
  const room = `This page has room for the gradients of only ${aims.length} of the ${outcome.classes} classes.`;
  return `${room} For another class, make the page again with tiny explore --label.`;
}

/** An option's value is its place in `recording.aims`. The last option may be no aim, and gets -1. */
export function listLabels() {
  const { aims } = recording;
  const options = [...aims]
    .sort((a, b) => Number(a.label) - Number(b.label))
    .map((aim) => html("option", { value: aims.indexOf(aim) }, aim.name));
  const more = otherAimsText() ? [html("option", { value: -1 }, "another…")] : [];
  byId("label").replaceChildren(...options, ...more);
}

/** @param {boolean} backward */
export function showLabel(backward) {
  const { aim, aims } = recording;
  byId("aim").hidden = !backward || aim.label === null;
  Object.assign(byId("label"), { value: aims.indexOf(aim) });
}

export function lossSection() {
  const { aim, mask, stages, outcome } = recording;
  const { loss, name } = aim;
  const goal =
    name === null
      ? [mask ? "its own mask" : "its target"]
      : ["the right class, “", named(name), "”"];
  const givesLogits =
    name !== null && !["softmax", "sigmoid"].includes(stages[stages.length - 1].kind);
  const paragraphs = [
    [
      "The loss says how far the output is from ",
      ...goal,
      `. Here it is ${rounded(loss)}. A value's gradient says how fast the loss would rise with that value. `,
      "Gradients go back through the layers, from the last to the first.",
    ],
    givesLogits && [
      "They start at the scores. A score's gradient is its probability, minus 1 for the right class.",
    ],
    name === outcome.answer &&
      loss < 0.01 && [
        "The model is nearly sure of this class, so all gradients are tiny. Another class gives larger gradients.",
      ],
    otherAimsText() && [otherAimsText()],
  ];
  return html(
    "section",
    { id: "loss" },
    html("h2", {}, "loss"),
    ...paragraphs.map((parts) => (parts ? html("p", {}, ...parts) : null)),
  );
}
