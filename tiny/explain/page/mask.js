// The mask of a model that segments, drawn over its input.
import { recording } from "./data.js";
import { byId, figure, html, percent } from "./dom.js";
import { named } from "./names.js";
import { canvasOf, mounted } from "./pictures.js";

/** @import {Mask} from "./data.js" */

/** A class's colour, as red, green and blue. Class 0 leaves the picture as it is. @param {number} index */
function classColour(index) {
  const first = [0xe69f00, 0x56b4e9, 0x009e73, 0xf0e442, 0x0072b2, 0xd55e00, 0xcc79a7];
  const colour = first[index - 1] ?? (index * 0x9e3779) % 0x1000000;
  return [colour >> 16, (colour >> 8) & 255, colour & 255];
}

/** @type {(mask: Mask, cover: number) => HTMLElement} `cover` is how much the classes hide the picture */
function maskedPicture({ height, width, picture, classes }, cover) {
  const image = new ImageData(width, height);
  classes.forEach((index, pixel) => {
    const share = index > 0 ? cover : 0;
    const blend = classColour(index).map(
      (part, c) =>
        share * part + (1 - share) * picture[(c * classes.length + pixel) % picture.length],
    );
    image.data.set([...blend, 255], 4 * pixel);
  });
  return mounted(canvasOf(image), image);
}

/** Each class that the mask has, with its colour and its share. @param {Mask} mask */
function maskLegend({ names, classes }) {
  const counts = names.map(() => 0);
  for (const index of classes) ++counts[index];
  return names.flatMap((name, index) => {
    if (counts[index] === 0) return [];
    const swatch = html("i");
    if (index > 0) swatch.style.background = `rgb(${classColour(index)})`;
    const share = ` (${percent(counts[index] / classes.length)}) `;
    return [html("span", { class: "key" }, swatch, named(name), share)];
  });
}

export function showMask() {
  const { mask, stages } = recording;
  byId("mask").hidden = !mask;
  if (!mask) return;
  const [plain, covered] = [0, 0.5].map((cover) => maskedPicture(mask, cover));
  covered.setAttribute("role", "img");
  covered.setAttribute("aria-label", "The model's mask, over its input");
  const [, , rows, columns] = stages[0].dims;
  const isPart = rows < mask.height || columns < mask.width;
  if (isPart) {
    Object.assign(plain.appendChild(html("span", { class: "current" })).style, {
      left: `${(100 * mask.left) / mask.width}%`,
      top: `${(100 * mask.top) / mask.height}%`,
      width: `${(100 * columns) / mask.width}%`,
      height: `${(100 * rows) / mask.height}%`,
    });
  }
  const part = " It is large, so the layers below are run on the framed part alone.";
  byId("mask").replaceChildren(
    figure(plain, `The input.${isPart ? part : ""}`),
    figure(covered, "The class of each pixel: ", ...maskLegend(mask)),
  );
}
