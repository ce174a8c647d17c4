// The small pieces that pages are made of.
/** @import {Child} from "./dom.js" */
/** @import {Problem} from "../api.js" */
import { problemOf } from "../api.js";
import { tokens } from "../spell.js";
import { classes, div, h } from "./dom.js";
import { icon } from "./icons.js";

/** @param {string} title @param {string} about @param {Child[]} actions */
export const heading = (title, about, ...actions) =>
  h("header", { class: "heading row" }, div("", h("h1", {}, title), h("p", { class: "muted" }, about)), ...actions);

/** @param {string} kind @param {Child[] | null} header @param {Child[]} content */
export const card = (kind, header, ...content) =>
  h("section", { class: `card ${kind}` }, header && h("header", { class: "row" }, ...header), ...content);

/** @param {string} symbol @param {string} title @param {string} text @param {Child[]} actions */
export const empty = (symbol, title, text, ...actions) =>
  div("empty", icon(symbol), h("h2", {}, title), h("p", {}, text), actions.length > 0 && div("row", ...actions));

/** A name that is cut in its middle if need be, since related names tend to differ at the end. @param {string} name */
export function shortened(name) {
  const letters = [...name];
  return h("span", { class: "shortened", role: "img", "aria-label": name }, h("span", { class: "clip" }, letters.slice(0, -5).join("")), letters.slice(-5).join(""));
}

/** @param {string} label @param {string} figure @param {string} [tone] */
export const tile = (label, figure, tone) =>
  div(classes("card tile", tone), h("small", {}, label), h("strong", {}, figure));

const tones = Object.entries({
  good: "running remote succeeded scheduled healthy",
  warn: "pausing paused detached waiting cancelled interrupted late replace rebuild alter",
  bad: "failing failed stopped decode error recreate drop",
  busy: "building starting create",
});

/** @param {string} state */
export const toneOf = (state) => tones.find(([, states]) => states.split(" ").includes(state))?.[0];

/** @param {string} state @param {string} [tone] */
export const badge = (state, tone = toneOf(state)) => h("span", { class: classes("badge", tone) }, state);

/** @param {Problem} problem @param {string} [tone] */
export function message(problem, tone) {
  tone ??= { NOTICE: "busy", WARNING: "warn" }[problem.severity ?? ""] ?? "bad";
  const more = [problem.detail, problem.where, problem.hint].filter(Boolean);
  return h("div", { class: `message ${tone}`, role: tone === "bad" ? "alert" : "status" },
    problem.message, tone === "bad" && problem.sqlstate && h("code", {}, problem.sqlstate),
    more.map((text) => div("muted", text)));
}

/** @param {unknown} error */
export const failure = (error) => div("padded", message(problemOf(error)));

/** @param {Problem} problem @param {string} [tone] */
export function toast(problem, tone) {
  const shown = message(problem, tone);
  (document.querySelector(".toasts") ?? document.body.appendChild(div("toasts stack"))).append(shown);
  shown.addEventListener("click", () => shown.remove());
  setTimeout(() => shown.remove(), tone === "good" ? 4000 : 12000);
}

/** A button is disabled while its work lasts, and tells of a failure.
 * @param {Child} label @param {() => unknown} work @param {string} [kind] @param {string} [title] */
export function button(label, work, kind, title) {
  const element = h("button", { type: "button", class: kind, title, "aria-label": title }, label);
  element.addEventListener("click", async () => {
    try {
      const outcome = work();
      element.disabled = outcome instanceof Promise;
      await outcome;
    } catch (error) {
      toast(problemOf(error));
    }
    element.disabled = false;
  });
  return element;
}

/** Shows the first choice, or another, at once.
 * @param {string[]} names @param {(name: string) => void} show @param {string} [first] */
export function tabs(names, show, first = names[0]) {
  const choose = (/** @type {string} */ name) => {
    buttons.forEach((each, i) => each.setAttribute("aria-pressed", String(names[i] === name)));
    show(name);
  };
  const buttons = names.map((name) => button(name, () => choose(name)));
  choose(names.includes(first) ? first : names[0]);
  return Object.assign(div("tabs", buttons), { choose });
}

/** @param {string} text */
export const code = (text) => h("pre", { class: "sql" },
  [...tokens(text)].map((token) => (token.kind ? h("span", { class: token.kind }, token.text) : token.text)));
