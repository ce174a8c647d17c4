// What the editor's statements return, as a table or a chart.
/** @import {Answer, Problem, Result, Row} from "../api.js" */
import { subscribe } from "../api.js";
import { moment, plural, short } from "../format.js";
import { barChart, lineChart } from "../ui/chart.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { select } from "../ui/form.js";
import { card, code, empty, message, tabs } from "../ui/parts.js";
import { isNumeric, resultTable } from "../ui/table.js";

/** @typedef {Answer & {error?: Problem}} Outcome */

export const rowLimit = 1000;
/** A subscription's rows are kept in the page, and so only up to a point. */
const mostFollowed = 100_000;
const mostBars = 100;

export function resultsPanel() {
  /** @type {Outcome | undefined} */
  let answer;
  /** @type {Row} */
  const axes = {};
  let mode = "Table";
  const [status, pickers, body] = [div("grow muted clip"), div("row"), div("body")];

  /** @param {Result} [earlier] */
  function render(earlier) {
    if (!answer) return fill(body, empty("editor", "Results appear here", "Run a query with Ctrl+Enter. SUBSCRIBE to a table or view to follow it as it changes."));
    const { earlier: before = [], notices = [], error, columns } = answer;
    const done = [...before, ...(columns || error ? [] : [answer])].map((result) => result.tag).filter(Boolean);
    const notes = [done.length > 0 && message({ message: done.join("\n") }, "good"), ...notices.map((notice) => message(notice)), error && message(error)].filter(Boolean);
    pickers.hidden = mode === "Table" || !columns;
    fill(body, notes.length > 0 && div("stack padded", notes), columns && (mode === "Table" ? tableOrText(answer, earlier) : chart(answer)));
  }

  /** @param {Result} result */
  function chart({ columns = [], rows = [] }) {
    /** @type {[string, string][]} */
    const all = columns.map((column, i) => [String(i), column.name]);
    const numbers = all.filter((_, i) => isNumeric(columns[i]));
    refill(pickers, columns, () => {
      Object.assign(axes, { x: "0", y: numbers.at(-1)?.[0] });
      return numbers.length > 0 && [select(axes, "y", numbers, () => render()), "by", select(axes, "x", all, () => render())];
    });
    const points = rows.filter((row) => row[axes.y] !== null && Number.isFinite(Number(row[axes.y])));
    if (points.length === 0) return empty("server", "Nothing to draw", "A chart needs some rows with a column of numbers.");
    const isTime = /^(date|timestamp)( |\(|$)/.test(columns[axes.x].type);
    if (!isTime && (points.length <= mostBars || !isNumeric(columns[axes.x]))) {
      return [barChart(points.slice(0, mostBars).map((row) => [row[axes.x] ?? "NULL", row[axes.y]])),
        points.length > mostBars && h("p", { class: "muted padded" }, `These are the first ${mostBars} rows.`)];
    }
    /** @type {[number, number][]} */
    const line = points.map((row) => [isTime ? instantOf(row[axes.x]) : Number(row[axes.x] ?? NaN), Number(row[axes.y])]);
    const drawn = line.filter(([x]) => Number.isFinite(x)).sort(([a], [b]) => a - b);
    return drawn.length > 0 && lineChart(drawn, { x: isTime ? moment : short });
  }

  /** @param {Outcome} next @param {string} note @param {boolean} [continues] flashes what has changed */
  function show(next, note, continues) {
    const earlier = continues ? answer : undefined;
    answer = next;
    const size = next?.rows && `${next.truncated ? "The first " : ""}${plural(next.rows.length, "row")}`;
    fill(status, [size, note].filter(Boolean).join(" · "));
    render(earlier);
  }
  const modes = tabs(["Table", "Chart"], (name) => (mode = name) && render());
  return { element: card("results", [modes, pickers, status], body), show };
}

/** Reads a time as psql prints it. One with no zone is the browser's. @param {string | null} text */
const instantOf = (text) => Date.parse((text ?? "").replace(" ", "T").replace(/(T.*[+-]\d\d)$/, "$1:00").replace(/^[\d-]+$/, "$&T00:00"));

/** A definition or a plan is text to be read whole. @param {Result} result @param {Result} [earlier] */
function tableOrText(result, earlier) {
  const isText = ["create_sql", "QUERY PLAN"].includes(result.columns?.at(-1)?.name ?? "");
  return isText ? div("padded", code(result.rows?.map((row) => row.at(-1)).join("\n") ?? "")) : resultTable(result, earlier);
}

const inOrder = new Intl.Collator("en", { numeric: true }).compare;

/** Keeps a copy of a relation, and shows it after each commit, a few times a second at most.
 * @param {string} relation @param {AbortSignal} signal @param {(result: Result, epoch: number) => void} show */
export async function follow(relation, signal, show) {
  /** @type {Map<string, number>} */
  const copies = new Map();
  /** @type {Row[]} */
  const pending = [];
  let [columns, epoch, timer] = [[], 0, 0];
  function render() {
    timer = 0;
    const keys = [...copies.keys()].slice(-rowLimit).sort(inOrder);
    const rows = keys.flatMap((key) => Array(Math.min(copies.get(key) ?? 0, rowLimit)).fill(JSON.parse(key)));
    const truncated = rows.length > rowLimit || copies.size > rowLimit;
    if (!signal.aborted) show({ tag: "", columns, rows: rows.slice(0, rowLimit), truncated }, epoch);
  }
  for await (const { event, data } of subscribe(relation, signal)) {
    if (event === "columns") columns = data;
    if (event === "changes" && pending.push(...data) + copies.size > mostFollowed) {
      throw new Error("That is too many rows to follow here. Run a query with a LIMIT, and tick Live.");
    }
    if (event !== "commit" || (epoch && pending.length === 0)) continue;
    for (const { diff, row } of pending.splice(0)) {
      const key = JSON.stringify(row);
      if (!copies.set(key, (copies.get(key) ?? 0) + diff).get(key)) copies.delete(key);
    }
    epoch = data.epoch;
    timer ||= setTimeout(render, 300);
  }
  throw new Error("The server has ended the subscription.");
}
