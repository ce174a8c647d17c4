// The health of what lies outside, as its sources and sinks find it.
/** @import {Row} from "../api.js" */
import { rows } from "../api.js";
import { bytes, duration, moment, secondsBetween, short } from "../format.js";
import { testButton } from "../govern/connections.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { badge, card, empty, heading, toneOf } from "../ui/parts.js";
import { poll } from "../ui/poll.js";
import { table } from "../ui/table.js";

const hour = 3600_000;

/** @type {import("../shell.js").Page} */
export function systemsPage(main, signal) {
  const body = div("stack");
  fill(main, heading("Outside systems", "Each connection or connector in this database, as its sources and sinks find it."), body);
  poll(signal, 2500, async () => {
    const [connections, users, incidents, [status]] = await Promise.all([
      rows("SELECT * FROM mr_catalog.objects WHERE kind = 'connection' ORDER BY name"),
      rows(`SELECT id, schema, name, kind, state, connector, connection, engine, lag, backlog_bytes, last_error
        FROM mr_catalog.flow WHERE connector IS NOT NULL OR engine IS NOT NULL ORDER BY name`),
      rows("SELECT * FROM mr_catalog.incidents ORDER BY began_at DESC"), rows("SELECT at, started_at FROM mr_catalog.status"),
    ]);
    const direct = Map.groupBy(users.filter((user) => user.connector && user.connection === null), (user) => user.connector);
    const systems = [
      ...connections.map((c) => ({ ...c, users: users.filter((user) => user.connection === c.id || user.engine === asEngine(c)) })),
      ...[...direct].map(([name, its]) => ({ name, users: its })),
    ];
    const now = Date.parse(status.at);
    const period = [Math.max(Date.parse(status.started_at), now - hour), now];
    if (body.matches(":active")) return;
    refill(body, [systems, incidents, incidents.length > 0 && now], () => (systems.length ?
      [...systems.map((system) => systemCard(system, incidents, period)), incidents.length > 0 && incidentCard(incidents)] :
      card("", null, empty("systems", "Nothing outside is connected", "Brokers, databases and folders appear here once a source, sink or connection names them."))));
  });
}

/** @param {Row} connection */
const asEngine = ({ schema, name }) => (schema === "public" ? name : `${schema}.${name}`);

/** @param {Row} system @param {Row[]} incidents @param {number[]} period */
function systemCard(system, incidents, period) {
  /** @type {Row[]} */
  const users = system.users;
  const isInUse = users.some((user) => toneOf(user.state) === "good");
  const state = users.some((user) => toneOf(user.state) === "bad") ? "failing" : isInUse ? "healthy" : "not in use";
  return card("", [
    icon(system.id ? "connection" : "systems"), h("h2", {}, system.name), badge(state),
    div("grow muted", system.id ? `${system.connector} connection` : "with no connection"), system.id && testButton(system),
  ], users.length > 0 && div("body", table(users, [
    ["Used by", (user) => `${user.kind} ${user.schema}.${user.name}`, "name"], ["State", (user) => badge(user.state), "state"],
    ["Behind by", (user) => (user.kind === "sink" ? bytes(user.backlog_bytes) : user.lag !== null && short(user.lag)), "state"],
    ["Last hour", (user) => strip(incidents.filter((incident) => incident.relation === user.id), period), "name"],
    ["Error", (user) => user.last_error, "wrap"],
  ])));
}

/** @param {Row[]} incidents @param {number[]} period */
function strip(incidents, [from, to]) {
  const share = (/** @type {number} */ at) => (100 * Math.max(at - from, 0)) / (to - from);
  const spans = incidents.map((incident) => [Date.parse(incident.began_at), incident.ended_at ? Date.parse(incident.ended_at) : to])
    .filter(([, ended]) => ended > from);
  return h("div", { class: "strip", role: "img", "aria-label": `${spans.length} failures` },
    spans.map(([began, ended]) => h("span", { style: { right: `${100 - share(ended)}%`, width: `${share(ended) - share(began)}%` } })));
}

/** @param {Row[]} incidents */
const incidentCard = (incidents) => card("", [h("h2", {}, "Failures since the server started")], div("body", table(incidents.slice(0, 100), [
  ["Relation", (incident) => `${incident.schema}.${incident.name}`], ["Began", (incident) => moment(incident.began_at)],
  ["Lasted", (incident) => (incident.ended_at ? duration(secondsBetween(incident.began_at, incident.ended_at)) : badge("failing"))],
  ["Error", (incident) => incident.error, "wrap"],
])));
