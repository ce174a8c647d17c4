// The live dataflow of a project.
/** @import {Row} from "../api.js" */
import { rows, session } from "../api.js";
import { bytes, count, duration, percent, short } from "../format.js";
import { classes, div, fill, h, refill } from "../ui/dom.js";
import { graph } from "../ui/graph.js";
import { familyOf, icon } from "../ui/icons.js";
import { badge, button, card, empty, heading, shortened, tabs, tile, toneOf } from "../ui/parts.js";
import { poll, successive } from "../ui/poll.js";
import { table } from "../ui/table.js";
import { rateMeter } from "./rates.js";
import { relationPanel } from "./relation.js";

/** The share of time that inputs must wait for a relation before it is pointed out. */
const noticeablePressure = 0.1;
const crowd = 12;

/** @type {import("../shell.js").Page} */
export function flowPage(main, signal, query) {
  const [meter, nextPanel] = [rateMeter(), successive(signal)];
  /** @type {Row[]} */
  let relations = [];
  /** @type {ReturnType<typeof relationPanel> | undefined} */
  let panel;
  let selected = Number(query.get("select"));
  let isTracing = selected > 0;
  const tiles = div("tiles");
  const picture = graph({ width: 200, height: 74 }, (id) => choose(Number(id)));
  const [list, blank] = [div("body"), div("body")];
  const top = card("flow-graph fill", null, picture, list, blank);
  const detail = h("section", { class: "card flow-detail", hidden: true });
  const search = h("input", { type: "search", placeholder: "Find a relation", "aria-label": "Find a relation", oninput: render });
  let mode = "Graph";

  /** @param {number} id */
  function choose(id) {
    [isTracing, selected] = [id !== selected || !isTracing, id];
    history.replaceState(null, "", `#/flow?select=${id}`);
    render();
  }

  function render() {
    const shown = matching(relations, search.value);
    const current = relations.find((r) => r.id === selected) ?? mostTelling(relations);
    if (current?.id !== panel?.id) {
      const life = nextPanel();
      panel = current && relationPanel(detail, current, life, refresh);
    }
    [selected, detail.hidden] = [current?.id, !current];
    if (current) panel?.update(current);
    top.classList.toggle("crowded", relations.length > crowd);
    [picture.hidden, list.hidden, blank.hidden] = [mode !== "Graph" || !shown.length, mode !== "List" || !shown.length, shown.length > 0];
    refill(blank, relations.length > 0, () => (relations.length ? empty("flow", "No relation has that name", "") : welcome()));
    if (!picture.hidden) drawGraph(picture, shown, selected, isTracing ? lineage(shown, [selected]) : null);
    if (!list.hidden && !list.matches(":active")) fill(list, relationTable(shown, choose));
  }

  const modes = tabs(["Graph", "List"], (name) => (mode = name) && relations.length && render());
  fill(main, heading("Dataflow", "From sources through views to sinks, as it runs.", search, modes), tiles, top, detail);
  const refresh = poll(signal, 1000, async () => {
    const [all, [status]] = await Promise.all([
      rows(`SELECT f.*, pg_has_role(o.owner, 'USAGE') AS owned, has_table_privilege(id::oid, 'SELECT') AS readable
        FROM mr_catalog.flow f JOIN mr_catalog.objects o USING (id) ORDER BY id`),
      rows("SELECT 0 AS id, * FROM mr_catalog.status"),
    ]);
    const rate = meter([...all, status]);
    relations = ofProject(all).map((r) => ({
      ...r, label: r.schema === session.project ? r.name : `${r.schema}.${r.name}`, in: rate(r.id, "rows_in"),
      out: rate(r.id, "rows_out"), busy: rate(r.id, "busy_seconds") / status.workers,
      pressure: Math.min(rate(r.id, "blocked_seconds"), 1),
    }));
    tiles.hidden = relations.length === 0;
    fill(tiles, summary(relations, rate(0, "commit_seconds") / rate(0, "commits")));
    render();
  });
}

/** The project's relations, and those elsewhere that they read. @param {Row[]} all */
function ofProject(all) {
  const read = new Set(all.flatMap((r) => (r.schema === session.project ? [r.id, ...r.inputs] : [])));
  return all.filter((r) => read.has(r.id));
}

/** @param {Row[]} relations */
const mostTelling = (relations) => relations.find((r) => toneOf(r.state) === "bad") ??
  relations.findLast((r) => r.readable && r.kind === "materialized view") ?? relations.findLast((r) => r.readable) ?? relations.at(-1);

/** Some relations, with all that they read and all that reads them. @param {Row[]} relations @param {number[]} ids */
function lineage(relations, ids) {
  const [above, below] = [new Set(ids), new Set(ids)];
  for (const id of above) relations.find((r) => r.id === id)?.inputs.forEach((/** @type {number} */ input) => above.add(input));
  for (const id of below) relations.forEach((r) => r.inputs.includes(id) && below.add(r.id));
  return above.union(below);
}

/** @param {Row[]} relations @param {string} text */
function matching(relations, text) {
  if (!text) return relations;
  const kept = lineage(relations, relations.filter((r) => r.label.toLowerCase().includes(text.toLowerCase())).map((r) => r.id));
  return relations.filter((r) => kept.has(r.id));
}

/** @param {Row[]} relations @param {number} commitSeconds */
function summary(relations, commitSeconds) {
  const total = (/** @type {(r: Row) => number} */ figure) => relations.reduce((sum, r) => sum + Number(figure(r)), 0);
  const [failing, rejected] = [total((r) => Number(toneOf(r.state) === "bad")), total((r) => r.rejected)];
  return [
    tile("Rows coming in", `${short(total((r) => (r.inputs.length ? 0 : r.out)))}/s`),
    tile("Commit time", commitSeconds ? duration(commitSeconds) : "idle"),
    tile("Rows and state", bytes(total((r) => r.state_bytes))),
    tile("Rejected rows", count(rejected), rejected ? "warn" : ""),
    tile("Failing", `${failing} of ${relations.length}`, failing ? "bad" : ""),
  ];
}

const welcome = () => empty("flow", "Nothing flows here yet",
  "A pipeline reads sources, keeps views of them up to date, and sends the changes to sinks. Build one in any of three ways.",
  h("a", { class: "button primary", href: "#/wizard" }, icon("wizard"), "Use the wizard"),
  h("a", { class: "button", href: "#/editor" }, icon("editor"), "Write SQL"),
  h("a", { class: "button", href: "#/canvas" }, icon("canvas"), "Draw it"));

/** The one thing most worth knowing besides the rate. @param {Row} r */
function concern(r) {
  const alarm = (/** @type {string} */ text) => h("span", { class: "alarm clip" }, text);
  if (r.pressure >= noticeablePressure) return alarm(`pressure ${percent(r.pressure)}`);
  if (r.rejected) return alarm(`${short(r.rejected)} rejected`);
  if (r.kind === "source") return r.lag !== null && `lag ${short(r.lag)}`;
  if (r.kind === "sink") return `backlog ${bytes(r.backlog_bytes)}`;
  return r.state_bytes !== null && bytes(r.state_bytes);
}

/** @param {import("../ui/graph.js").Graph} picture @param {Row[]} relations @param {number} selected
 * @param {Set<number> | null} traced */
function drawGraph(picture, relations, selected, traced) {
  const byID = new Map(relations.map((r) => [r.id, r]));
  const faint = (/** @type {number[]} */ ...ids) => traced && !ids.every((id) => traced.has(id)) && "faint";
  // A plain view has no rows of its own: they pass through it whenever its inputs move.
  /** @type {(r: Row | undefined) => boolean} */
  const moves = (r) => (r?.kind === "view" ? r.inputs.some((/** @type {number} */ id) => moves(byID.get(id))) : r?.out > 0);
  const nodes = relations.map((r) => ({
    id: String(r.id), title: r.label,
    kind: classes(familyOf(r.kind), r.id === selected && "selected", r.schema !== session.project && "foreign",
      r.state !== "running" && toneOf(r.state), faint(r.id)),
    content: [
      div("", icon(familyOf(r.kind)), h("strong", {}, shortened(r.label))),
      div("facts", h("span", { class: "clip" }, captionOf(r)), r.state !== "running" && badge(r.state)),
      div("facts", h("span", { class: "rate" }, r.kind === "view" ? "stores nothing" : `${short(r.out)} rows/s`), concern(r)),
    ],
  }));
  const edges = relations.flatMap((r) => r.inputs.filter((/** @type {number} */ id) => byID.has(id)).map((/** @type {number} */ id) => ({
    from: String(id), to: String(r.id),
    kind: classes(moves(byID.get(id)) && "moving", r.pressure >= noticeablePressure && "pressed", faint(id, r.id)),
  })));
  const waits = relations.filter((r) => byID.has(r.after))
    .map((r) => ({ from: String(r.after), to: String(r.id), kind: classes("waits", faint(r.after, r.id)) }));
  picture.update(nodes, [...edges, ...waits]);
}

/** @param {Row[]} relations @param {(id: number) => void} choose */
const relationTable = (relations, choose) => table(relations, [
  ["Name", (r) => button([h("span", { class: `kind row ${familyOf(r.kind)}` }, icon(familyOf(r.kind))), r.label], () => choose(r.id), "quiet")],
  ["Kind", (r) => r.kind], ["State", (r) => badge(r.state)],
  ["In/s", (r) => short(r.in), "numeric"], ["Out/s", (r) => short(r.out), "numeric"], ["Lag", (r) => count(r.lag), "numeric"],
  ["Stored", (r) => r.state_bytes !== null && bytes(r.state_bytes), "numeric"], ["Busy", (r) => percent(r.busy), "numeric"],
  ["Back-pressure", (r) => percent(r.pressure), "numeric"], ["Rejected", (r) => count(r.rejected), "numeric"],
]);

/** @param {Row} r */
function captionOf(r) {
  if (r.engine) return `${r.kind === "sink" ? "sink" : "view"} on Flink`;
  return r.connector ? `${r.connector} ${r.kind}` : r.kind;
}
