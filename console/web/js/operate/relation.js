// All about the relation that is selected in the dataflow.
/** @import {Result, Row} from "../api.js" */
import { session, sql } from "../api.js";
import { bytes, count, moment, percent, short } from "../format.js";
import { identifier } from "../spell.js";
import { confirmDrop, definitionOf, perform } from "../ui/dialog.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { familyOf, icon } from "../ui/icons.js";
import { badge, button, failure, message, tabs } from "../ui/parts.js";
import { poll, successive } from "../ui/poll.js";
import { resultTable } from "../ui/table.js";
import { showJob } from "./job.js";
import { showOperators } from "./operators.js";
import { showRejected } from "./rejected.js";

const shownRows = 50;
let lastTab = "Rows";

/** @param {HTMLElement} panel @param {Row} relation @param {AbortSignal} life @param {() => void} changed */
export function relationPanel(panel, relation, life, changed) {
  const { kind } = relation;
  const name = identifier(relation.schema, relation.name);
  const [state, actions, figures, trouble, holder] = [div("row grow"), div("row"), div("figures"), div("stack"), div("body")];
  const next = successive(life);
  /** @type {Record<string, false | ((into: HTMLElement, signal: AbortSignal) => unknown)>} */
  const views = {
    Rows: kind !== "sink" && ((into, signal) => showRows(into, signal, name, kind)),
    Operators: (kind === "sink" || kind === "materialized view") && ((into, signal) => showOperators(into, signal, kind, name)),
    Job: Boolean(relation.engine) && ((into, signal) => showJob(into, signal, relation)),
    Definition: async (into) => fill(into, div("padded", await definitionOf(kind, name))),
    Rejected: kind !== "view" && ((into, signal) => showRejected(into, signal, relation)),
  };
  const chooser = tabs(Object.keys(views).filter((tab) => views[tab]), async (tab) => {
    const [into, view] = [h("div", { style: { height: "100%" } }), views[(lastTab = tab)]];
    fill(holder, into);
    try {
      if (view) await view(into, next());
    } catch (error) {
      fill(into, failure(error));
    }
  }, lastTab);
  fill(panel,
    h("header", { class: "row" }, h("span", { class: `kind row ${familyOf(kind)}` }, icon(familyOf(kind))), h("h2", {}, relation.label), state, chooser, actions),
    figures, trouble, holder);

  /** @param {Row} r */
  function update(r) {
    const alter = (/** @type {string} */ verb) => () => perform(`ALTER ${kind.toUpperCase()} ${name} ${verb}`).then(changed);
    const isHalted = ["pausing", "paused", "stopped", "failed"].includes(r.state);
    refill(state, r.state, () => badge(r.state));
    refill(actions, r.state, () => r.owned && [
      isHalted ? button("Resume", alter("RESUME")) : (r.connector || r.engine) && button("Pause", alter("PAUSE")),
      button("Drop", () => confirmDrop(kind, r.name, name).then(changed), "quiet danger"),
    ]);
    refill(trouble, r.last_error, () => r.last_error && message({ message: r.last_error }));
    fill(figures, figuresOf(r).map(([label, figure]) => figure && div("", label, h("strong", {}, figure))));
  }
  return { id: relation.id, update };
}

/** @param {Row} r @returns {[string, string | false][]} */
function figuresOf(r) {
  if (r.kind === "view") return [["A plain view is computed by", "whatever reads it"]];
  const computes = r.kind !== "source";
  return [
    ["In", computes && `${short(r.in)}/s`], ["Out", `${short(r.out)}/s`], ["Since start", `${count(r.rows_out)} changes`],
    ["Lag", count(r.lag)], ["Watermark", moment(r.watermark)], ["Stored", computes && bytes(r.state_bytes)],
    ["Backlog", r.backlog_bytes !== null && bytes(r.backlog_bytes)], ["Busy", computes && percent(r.busy)],
    ["Back-pressure", computes && percent(r.pressure)], ["Post rows to", r.connector === "webhook" && webhookOf(r)],
    ["Runs on", r.engine], ["Consistency", r.consistency === "eventual" && r.consistency],
  ];
}

/** @param {Row} table */
function webhookOf({ schema, name }) {
  const url = new URL(`api/v1/tables/${encodeURIComponent(schema === "public" ? identifier(name) : identifier(schema, name))}/rows`, location.href);
  if (session.database !== "millrace") url.searchParams.set("database", session.database ?? "");
  return url.href;
}

/** What stores its rows is read again each second. Anything else could cost much, and is read once.
 * @param {HTMLElement} into @param {AbortSignal} signal @param {string} name @param {string} kind */
function showRows(into, signal, name, kind) {
  /** @type {Result | undefined} */
  let earlier;
  async function read() {
    try {
      const result = await sql(`SELECT * FROM ${name} LIMIT ${shownRows}`, { text: true, signal });
      refill(into, result.rows, () => resultTable(result, earlier));
      earlier = result;
    } catch (error) {
      refill(into, String(error), () => failure(error));
    }
  }
  if (kind === "source" || kind === "view") read();
  else poll(signal, 1000, read);
}
