/** @import {Row} from "../api.js" */
import { rows } from "../api.js";
import { count, moment } from "../format.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { select } from "../ui/form.js";
import { badge, card, empty, heading, tile } from "../ui/parts.js";
import { poll } from "../ui/poll.js";
import { table } from "../ui/table.js";

const reasons = { decode: "Could not be read", late: "Came too late", error: "Fail in a view now" };

/** @param {string[]} relations is empty for all @param {string} reason likewise */
const latest = (relations, reason = "") => rows(`SELECT * FROM mr_catalog.rejected_rows
  WHERE (cardinality($1::text[]) = 0 OR relation = ANY ($1)) AND $2 IN ('', reason)
  ORDER BY at DESC, relation, position LIMIT 200`, relations, reason);

/** @param {Row[]} found @param {boolean} named */
function listing(found, named) {
  if (found.length === 0) {
    return empty("rejected", "No rejected rows", "A record that cannot be read, comes too late or makes an expression fail is kept here.");
  }
  /** @type {import("../ui/table.js").Heading[]} */
  const headings = [
    ["Relation", (r) => r.relation], ["When", (r) => moment(r.at)], ["Reason", (r) => badge(r.reason)],
    ["Why", (r) => [r.message, r.position && div("muted", r.position)], "wrap"],
    ["Record", (r) => h("code", {}, r.payload?.slice(0, 500)), "wrap"],
  ];
  return table(found, headings.slice(named ? 0 : 1));
}

/** @param {HTMLElement} into @param {AbortSignal} signal @param {Row} relation */
export function showRejected(into, signal, relation) {
  poll(signal, 2000, async () => {
    const found = await latest([relation.schema === "public" ? relation.name : `${relation.schema}.${relation.name}`]);
    refill(into, found, () => listing(found, false));
  });
}

/** @type {import("../shell.js").Page} */
export function rejectedPage(main, signal) {
  /** @type {Row} */
  const filter = {};
  const [tiles, filters, body] = [div("tiles"), div("row"), div("body")];
  const refresh = poll(signal, 2000, async () => {
    const [counts, found] = await Promise.all([
      rows("SELECT * FROM mr_catalog.rejected_counts ORDER BY relation"), latest(filter.relation ? [filter.relation] : [], filter.reason),
    ]);
    const names = [...new Set(counts.map((row) => row.relation))];
    fill(tiles, Object.entries(reasons).map(([reason, label]) => {
      const total = counts.filter((row) => row.reason === reason && (filter.relation ?? row.relation) === row.relation)
        .reduce((sum, row) => sum + row.count, 0);
      return tile(label, count(total), total ? "warn" : "");
    }));
    refill(filters, names, () => [
      select(filter, "relation", [["", "Every relation"], ...names], () => refresh()),
      select(filter, "reason", [["", "Every reason"], ...Object.keys(reasons)], () => refresh()),
    ]);
    refill(body, found, () => listing(found, true));
  });
  fill(main, heading("Rejected rows", "The counts are exact. The latest records of each relation are kept.", filters), tiles, card("", null, body));
}
