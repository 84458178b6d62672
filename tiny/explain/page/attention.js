// The maps of attention heads: a row for each query, and a column for each key.
import { placeOf, recording } from "./data.js";
import { byId, figure, html, scrollToShow } from "./dom.js";
import { TokenList } from "./lists.js";
import { named } from "./names.js";
import { mapsLayout, Picture } from "./pictures.js";

/** @import {Choice, Field, Place} from "./data.js" */
/** @import {Story} from "./story.js" */

/** All heads of a layer, if it has any. @type {(stage: number, choose: (choice: Choice) => void) => HTMLElement | null} */
export function allHeads(stage, choose) {
  const { maps, dims, title } = recording.stages[stage];
  if (!maps) return null;
  const [, heads, steps] = maps.dims;
  const picture = new Picture(maps, mapsLayout(maps.dims)).onClick((offset) => {
    const [, head, query, key] = placeOf(maps.dims, offset);
    choose({ stage, pass: "forward", offset: head * (dims[1] / heads) * steps + query, key });
  });
  picture.element.setAttribute("role", "img");
  picture.element.setAttribute("aria-label", `${title}: the heads' maps`);
  return figure(
    picture.element,
    "a map for each head: a row for each query, a column for each key",
  );
}

/** The tokens along one side of a map. @type {(side: string, now: number) => HTMLElement} */
function mapLabels(side, now) {
  const labels = recording.tokens.map((token, step) =>
    html("div", step === now ? { class: "now" } : {}, named(token)),
  );
  return html("div", { class: side }, ...labels);
}

/** One query's weights, on the text or on the picture's patches. @type {(field: Field, key: number) => TokenList | Picture} */
function weightsOfQuery(field, key) {
  const at = [placeOf(field.dims, key)];
  if (recording.tokens.length === 0) {
    return new Picture(field, mapsLayout(field.dims), 255).frame("current", at);
  }
  const list = new TokenList(field, recording.tokens.slice(0, field.values.length));
  list.buttons.forEach((button, step) => {
    // No shade lies in the middle, where neither dark nor light letters could be read.
    const isStrong = field.values[step] >= 128;
    button.style.setProperty("--weight", `${field.values[step] / 640 + (isStrong ? 0.6 : 0)}`);
    button.classList.toggle("strong", isStrong);
  });
  return list.frame("current", at);
}

/** Shows the head that made the chosen output, if one did. @type {(story: Story, choose: (choice: Choice) => void) => void} */
export function showHead({ stage: { maps, dims }, choice, at, key, tables }, choose) {
  if (!maps || key === null) return byId("head").replaceChildren();
  const [, heads, steps] = maps.dims;
  const head = Math.floor(at[1] / (dims[1] / heads));
  const query = choice.offset % steps;
  const values = maps.values.subarray(head * steps * steps, (head + 1) * steps * steps);
  const square = /** @type {Place} */ ([1, 1, steps, steps]);
  const picture = new Picture({ dims: square, values }, mapsLayout(square), 255);
  picture.frame(
    "window",
    [0, steps - 1].map((x) => [0, 0, query, x]),
  );
  picture.frame("current", [[0, 0, query, key]]).onClick((offset) => {
    const [, , row, column] = placeOf(square, offset);
    choose({ ...choice, offset: at[1] * steps + row, key: column });
  });
  const hasText = recording.tokens.length > 0;
  const labels = hasText
    ? [html("div", { class: "corner" }), mapLabels("keys", key), mapLabels("queries", query)]
    : [];
  const box = { class: "map", tabindex: 0, role: "group", "aria-label": `The map of head ${head}` };

  const seen = tables.at(-1)?.columns[0].length ?? steps;
  const row = values.subarray(query * steps, query * steps + (hasText ? seen : steps));
  const weights = weightsOfQuery({ dims: [1, 1, dims[2], dims[3]], values: row }, key);
  weights.onClick((step) => choose({ ...choice, key: step }));
  byId("head").replaceChildren(
    figure(
      html("div", box, ...labels, picture.element),
      `The weights of head ${head}. Rows are queries, and columns are keys.`,
    ),
    figure(
      weights.element,
      `What step ${query} attends to. Click a step to see its score worked out.`,
    ),
  );
  scrollToShow(/** @type {Element} */ (picture.element.querySelector(".current")), ".map");
}
