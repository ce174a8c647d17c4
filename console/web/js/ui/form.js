// Controls that edit a property of an object in place. Their "input" events bubble, so a form listens once for all.
/** @import {Child, Props} from "./dom.js" */
/** @import {Row} from "../api.js" */
import { div, fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { button } from "./parts.js";

/** An empty value leaves the property out. @param {Row} holder @param {string} key @param {unknown} value */
function set(holder, key, value) {
  if (value) holder[key] = value;
  else delete holder[key];
}

/** @param {Row} holder @param {string} key @param {Props} [props] With `rows`, it is a text area. */
export function input(holder, key, props = {}) {
  const element = h(props.rows ? "textarea" : "input", {
    name: key, value: holder[key] ?? "", spellcheck: "false", autocomplete: "off", autocapitalize: "off", ...props,
  });
  element.addEventListener("input", () => set(holder, key, element.value));
  return element;
}

/** @param {Row} holder @param {string} key @param {(string | [value: string, label: string])[]} choices
 * @param {() => void} [changed] */
export function select(holder, key, choices, changed) {
  const pairs = choices.map((choice) => (typeof choice === "string" ? [choice, choice] : choice));
  const given = String(holder[key] ?? pairs[0]?.[0] ?? "");
  if (given && !pairs.some(([value]) => value === given)) pairs.push([given, given]);
  if (holder[key] === undefined) set(holder, key, given);
  const element = h("select", { name: key, value: given }, pairs.map(([value, label]) => h("option", { value }, label)));
  element.addEventListener("input", () => {
    set(holder, key, element.value);
    changed?.();
  });
  return element;
}

/** @param {Child} label @param {boolean} checked @param {(checked: boolean) => void} changed */
export function toggle(label, checked, changed) {
  const box = h("input", { type: "checkbox", checked, oninput: () => changed(box.checked) });
  return h("label", { class: "check" }, box, label);
}

/** @param {Child} label @param {Row} holder @param {string} key */
export const checkbox = (label, holder, key) => toggle(label, Boolean(holder[key]), (on) => set(holder, key, on));

/** @param {string} label @param {Child} control @param {string} [help] */
export const field = (label, control, help) =>
  h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help.replaceAll("`", "")));

/** Tells a form of a change that no control made. @param {Element} element */
export const touch = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/** Edits a list of objects, a line each.
 * @param {Row} holder @param {string} key @param {string} noun @param {(item: Row) => Child[]} controls */
export function list(holder, key, noun, controls) {
  const element = h("div", { class: "stack", style: { gap: "6px" } });
  const change = (/** @type {Row[]} */ items) => {
    set(holder, key, items.length > 0 && items);
    render();
    touch(element);
  };
  function render() {
    /** @type {Row[]} */
    const items = holder[key] ?? [];
    const remove = (/** @type {Row} */ item) => change(items.filter((other) => other !== item));
    fill(element,
      items.map((item) => div("line-up", ...controls(item), button(icon("close"), () => remove(item), "quiet", `Remove ${noun}`))),
      div("row", button([icon("plus"), `Add ${noun}`], () => {
        change([...items, {}]);
        element.children[items.length].querySelector("input")?.focus();
      })));
  }
  render();
  return element;
}
