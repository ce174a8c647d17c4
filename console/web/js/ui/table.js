/** @import {Child} from "./dom.js" */
/** @import {Column, Result, Row} from "../api.js" */
import { classes, div, h } from "./dom.js";

/** @typedef {[title: string, cell: (row: Row) => Child, kind?: string]} Heading */

/** @param {Row[]} rows @param {Heading[]} headings */
export function table(rows, headings) {
  /** @param {Row} row @param {Heading} heading */
  function cell(row, [title, render, kind]) {
    const content = render(row);
    return h("td", { class: kind, "data-title": title, title: typeof content === "string" && content.length > 40 && content },
      kind === "actions" ? div("row", content) : content);
  }
  return h("table", { class: "listing" },
    h("thead", {}, h("tr", {}, headings.map(([title, , kind]) => h("th", { class: kind === "numeric" && kind }, title)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, headings.map((heading) => cell(row, heading))))));
}

/** @param {Column} column */
export const isNumeric = (column) => /^(smallint|integer|bigint|real|double precision|numeric(\(.*\))?)$/.test(column.type);

/** A cell shows so much of a value, and its tooltip a good deal more. */
const shownLength = 200;

/** Shows rows whose values are text. Those that differ from an earlier result flash.
 * @param {Result} result @param {Result} [earlier] */
export function resultTable({ columns = [], rows = [] }, earlier) {
  const numeric = columns.map(isNumeric);
  const cell = (/** @type {string | null} */ value, /** @type {number} */ row, /** @type {number} */ i) => h("td", {
    class: classes(numeric[i] && "numeric", value === null && "null", earlier && earlier.rows?.[row]?.[i] !== value && "changed"),
    title: value !== null && value.length > 40 && value.slice(0, 10 * shownLength),
  }, value?.slice(0, shownLength).replaceAll("\n", "↵") ?? "NULL");
  // The last cell of each row takes up the spare width, which keeps a few columns together.
  return h("table", { class: "result" },
    h("thead", {}, h("tr", {},
      columns.map((column, i) => h("th", { class: numeric[i] && "numeric" }, column.name, h("small", {}, column.type))), h("th"))),
    h("tbody", {}, rows.map((values, row) => h("tr", {}, values.map((value, i) => cell(value, row, i)), h("td")))),
    rows.length === 0 && h("tfoot", {}, h("tr", {}, h("td", { colspan: columns.length + 1, class: "null", style: { padding: "10px 14px" } }, "No rows"))));
}
