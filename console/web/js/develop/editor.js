// A text area with highlighting, line numbers, and marks under errors.
import { tokens } from "../spell.js";
import { div, fill, h } from "../ui/dom.js";

/** @param {string} text @param {() => void} changed */
export function editor(text, changed) {
  const copy = h("pre", { "aria-hidden": "true" });
  const area = h("textarea", {
    value: text, spellcheck: "false", autocapitalize: "off", "aria-label": "SQL", placeholder: "SELECT …",
    oninput: () => {
      mark([]);
      changed();
    },
  });

  /** Underlines the token at each offset, or the last one for an error at the end. @param {number[]} offsets */
  function mark(offsets) {
    const end = area.value.trimEnd().length - 1;
    const lines = [div("")];
    for (const { text, kind, start } of tokens(area.value)) {
      const isMarked = offsets.some((offset) => start <= Math.min(offset, end) && Math.min(offset, end) < start + text.length);
      text.split("\n").forEach((part, i) => {
        if (i > 0) lines.push(div(""));
        lines[lines.length - 1].append(isMarked || kind ? h(isMarked ? "mark" : "span", { class: kind }, part) : part);
      });
    }
    fill(copy, lines);
  }

  /** Adds a statement at the end, and selects it. @param {string} statement */
  function add(statement) {
    const before = area.value.trim() && `${area.value.trimEnd()}\n\n`;
    area.value = before + statement;
    area.focus();
    area.setSelectionRange(before.length, area.value.length);
    area.dispatchEvent(new Event("input"));
  }

  mark([]);
  return { element: div("editor", copy, area), area, mark, add };
}

/** Turns a position from the server, which counts characters from 1, into an index.
 * @param {string} text @param {number} position */
export const offsetOf = (text, position) => [...text].slice(0, position - 1).join("").length;
