// Building elements. A string always becomes a text node, and the page's policy forbids any way to parse one as markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** Attributes, but for `on...`, which are listeners, `style`, which is an object, and `value` and `checked`.
 * @typedef {Record<string, any>} Props */

/** @template {HTMLElement | SVGElement} E @param {E} element @param {Props} props @param {Child[]} children */
function dress(element, props, children) {
  fill(element, ...children);
  for (const [name, value] of Object.entries(props)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name === "value" || name === "checked") Object.assign(element, { [name]: value });
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Props} props @param {Child[]} children */
export const h = (tag, props = {}, ...children) => dress(document.createElement(tag), props, children);

/** @template {keyof SVGElementTagNameMap} T @param {T} tag @param {Props} props @param {Child[]} children */
export const svg = (tag, props = {}, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);

/** @param {string} classes @param {Child[]} children */
export const div = (classes, ...children) => h("div", { class: classes || undefined }, ...children);

/** Replaces what is in an element. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  const shown = children.flat(2).filter((child) => child || child === 0);
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
}

/** @type {WeakMap<Element, string>} */
const shownData = new WeakMap();

/** Is fill, unless the data is what it was last time: a poll must not take away focus, a selection or half a click.
 * @param {Element} element @param {unknown} data @param {() => Child} render */
export function refill(element, data, render) {
  const key = JSON.stringify(data);
  if (shownData.get(element) === key) return;
  shownData.set(element, key);
  fill(element, render());
}

/** @param {(string | false | null | undefined)[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");
