// Building elements. Strings only ever become text nodes, so a name in the data cannot be markup.

/** @typedef {Node | string | null} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child !== null) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Child} content
 * @param {Child[]} caption
 */
export function figure(content, ...caption) {
  return html("figure", {}, html("figcaption", {}, ...caption), content);
}

/** A real number, to so many significant digits. @param {number} value */
export function rounded(value, digits = 4) {
  const short = Number(value.toPrecision(digits));
  return short !== 0 && Math.abs(short) < 1e-4 ? short.toExponential() : String(short);
}

/** @param {number} share */
export function percent(share) {
  return `${rounded(100 * share, 3)}%`;
}

/**
 * The lowest and the highest of some values.
 * @param {Iterable<number>} values
 * @returns {[number, number]}
 */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

/**
 * Scrolls a box so that an element is in its middle, unless it is well in view. The page stays still.
 * @param {Element} element
 * @param {string} selector of the box around it
 */
export function scrollToShow(element, selector) {
  const box = /** @type {Element} */ (element.closest(selector));
  const [inner, outer] = [element, box].map((it) => it.getBoundingClientRect());
  /** @type {(distance: number, room: number) => number} */
  const toMiddle = (distance, room) =>
    distance > 0.2 * room && distance < 0.85 * room ? 0 : distance - room / 2;
  const across = inner.width < outer.width / 2 ? toMiddle(inner.left - outer.left, outer.width) : 0;
  box.scrollBy(across, toMiddle(inner.top - outer.top, outer.height));
}
