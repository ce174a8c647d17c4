/** @import {Row} from "../api.js" */
import { rows } from "../api.js";
import { bytes, count, duration, moment, percent, secondsBetween, short } from "../format.js";
import { lineChart } from "../ui/chart.js";
import { div, fill, h } from "../ui/dom.js";
import { card, heading, message, tile } from "../ui/parts.js";
import { poll } from "../ui/poll.js";

/** Each is worked out from a sample and the one before it.
 * @type {{title: string, of: (now: Row, grown: (counter: string) => number, seconds: number) => number,
 *   y: (n: number) => string, base?: number, least?: number}[]} */
const charts = [
  { title: "Rows coming in", of: (_, grown, seconds) => grown("rows_in") / seconds, y: (n) => `${short(n)}/s` },
  { title: "Commit time", of: (_, grown) => grown("commit_seconds") / grown("commits") || 0, y: duration, least: 0.002 },
  { title: "Processor, of one core", of: (_, grown, seconds) => grown("cpu_seconds") / seconds, y: percent, least: 0.1 },
  { title: "Memory", of: (now) => now.memory_bytes, y: bytes, base: 1024 },
  { title: "Rows, state and logs", of: (now) => now.store_bytes, y: bytes, base: 1024, least: 2048 },
  { title: "Sessions", of: (now) => now.sessions, y: short, least: 2 },
];

/** @type {import("../shell.js").Page} */
export function serverPage(main, signal) {
  const [tiles, alarm, grid] = [div("tiles"), div("stack"), div("grid")];
  fill(main, heading("Server", "The last hour, sampled every five seconds. For longer, scrape /metrics."), alarm, tiles, grid);
  poll(signal, 2500, async () => {
    const [history, [status]] = await Promise.all([rows("SELECT * FROM mr_catalog.health ORDER BY at"), rows("SELECT * FROM mr_catalog.status")]);
    const samples = history.length > 1 ? history : [...history, status];
    fill(alarm, status.disk_full && message({ message: "The disk is full, so no new rows are taken in.", hint: "Free some space, or drop something." }));
    fill(tiles,
      tile("Up for", duration(secondsBetween(status.started_at, status.at))), tile("Epoch", count(status.epoch)),
      tile("Workers", count(status.workers)), tile("Memory allowed", bytes(status.memory_limit)),
      tile("Failing connectors", count(status.failing), status.failing ? "bad" : ""));
    fill(grid, samples.length > 1 && charts.map(({ title, of, ...axes }) => {
      /** @type {[number, number][]} */
      const points = samples.slice(1).map((now, i) =>
        [Date.parse(now.at), of(now, (counter) => now[counter] - samples[i][counter], secondsBetween(samples[i].at, now.at) || 1)]);
      return card("", [h("h3", { class: "grow" }, title), h("strong", {}, axes.y(points[points.length - 1][1]))],
        lineChart(points, { x: moment, ...axes }));
    }));
  });
}
