// Part 3: what a classic mistake does to the chosen model, on its test samples.
import { byId, html, percent } from "../../explain/page/dom.js";
import { filesOf } from "./inputs.js";
import { messageLines } from "./messages.js";
import { RemoteCore, coalesced } from "./remote.js";
import { chosen, listen, mistakeChoice, startVariant, tell } from "./state.js";

/**
 * As ../damage.cpp prints it.
 * @typedef {{name: string, pads: boolean, zero_point: number, changed: number, mean_error: number}} LayerDamage
 * @typedef {{samples: number, right: string, mistaken: string, layers: LayerDamage[]}} Damage
 */

const assessor = new RemoteCore();

/** @param {Damage} damage */
function damageView({ samples, right, mistaken, layers }) {
  /** @type {(tag: "th" | "td", texts: string[]) => HTMLElement} */
  const row = (tag, texts) =>
    html("tr", {}, ...texts.map((text) => html(tag, {}, html("bdi", {}, text))));
  const rows = layers.map(({ name, zero_point, changed, mean_error }) =>
    row("td", [name, `${zero_point}`, percent(changed), mean_error.toFixed(2)]),
  );
  const headings = ["layer", "input's zero point", "codes that change", "mean error, in codes"];
  return [
    html(
      "p",
      {},
      `On ${samples.toLocaleString("en")} test samples, the frozen model has ${right}. With the mistake: `,
      html("b", {}, mistaken),
      ".",
    ),
    html("table", {}, row("th", headings), ...rows),
  ];
}

const updateDamage = coalesced(async () => {
  const [model, data, mistake] = [chosen?.file, chosen?.data ?? null, mistakeChoice.value];
  let [view, layers] = [/** @type {Node[]} */ ([]), /** @type {LayerDamage[]} */ ([])];
  if (model && mistake) {
    const words = ["damage", model.path, "--mistake", mistake];
    if (data?.path) words.push("--data", data.path);
    const said = await assessor.call("ask", [words], filesOf(model, data), []);
    /** @type {Damage | null} */
    const damage = said.failure ? null : JSON.parse(said.lines[0]);
    [view, layers] = [damage ? damageView(damage) : messageLines(said), damage?.layers ?? []];
  }
  byId("damage").replaceChildren(...view);
  const isHarmless = layers.length > 0 && layers.every(({ changed }) => changed === 0);
  const padded = layers.filter(({ pads }) => pads);
  const reasons = {
    "sums-fit": mistake === "accumulator",
    "no-padding": mistake === "padding" && padded.length === 0,
    "zero-is-zero": padded.length > 0 && padded.every(({ zero_point }) => zero_point === 0),
  };
  for (const [id, holds] of Object.entries(reasons)) byId(id).hidden = !(isHarmless && holds);
});

listen(["chosen", "mistake"], updateDamage);
mistakeChoice.addEventListener("change", () => tell("mistake"));
const variants = {
  standardize: { scaling: "standard" },
  "drop-master-weights": { "no-master-weights": "on" },
};
for (const [id, changes] of Object.entries(variants)) {
  byId(id).addEventListener("click", () => chosen?.settings && startVariant(chosen, changes));
}
