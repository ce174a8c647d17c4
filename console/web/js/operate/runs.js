/** @import {Row} from "../api.js" */
import { rows, session, value } from "../api.js";
import { count, duration, moment, secondsBetween } from "../format.js";
import { perform, show } from "../ui/dialog.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { input, select } from "../ui/form.js";
import { badge, button, card, empty, heading } from "../ui/parts.js";
import { poll } from "../ui/poll.js";
import { table } from "../ui/table.js";

const shownRuns = 200;

/** For a run, unlike a view, to be running is not yet good news. @param {string} state */
export const stateBadge = (state) => (state === "running" ? badge(state, "busy") : badge(state));

/** @type {import("../shell.js").Page} */
export function runsPage(main, signal, query) {
  /** @type {Row} */
  const filter = { name: query.get("name") };
  const body = div("body");
  const refresh = poll(signal, 1000, async () => {
    const runs = await rows(`SELECT id, kind, name, state, started_by, started_at, ended_at, rows, error FROM mr_catalog.runs
      WHERE schema = $1 AND $2 IN ('', kind) AND $3 IN ('', state) AND strpos(lower(name), lower($4)) > 0
      ORDER BY id DESC LIMIT ${shownRuns}`, session.project, filter.kind ?? "", filter.state ?? "", filter.name ?? "");
    if (body.matches(":active")) return;
    refill(body, runs, () => (runs.length ? runTable(runs, () => refresh()) :
      empty("runs", "No runs to show", "Each run of a job is listed here, and so is the back-fill of each new view or sink.")));
  });
  const filters = h("div", { class: "row", oninput: refresh },
    input(filter, "name", { type: "search", placeholder: "Name", "aria-label": "Name" }),
    select(filter, "kind", [["", "Every kind"], "job", "back-fill"]),
    select(filter, "state", [["", "Every state"], "running", "succeeded", "failed", "cancelled", "interrupted"]));
  fill(main, heading("Runs", `The latest ${shownRuns} runs of jobs and back-fills that match.`, filters), card("", null, body));
}

/** @param {Row[]} runs @param {() => void} changed */
function runTable(runs, changed) {
  const showLog = async (/** @type {Row} */ run) => show(`Run ${run.id} of ${run.name}`,
    h("pre", { class: "sql" }, (await value("SELECT log FROM mr_catalog.runs WHERE id = $1", run.id)) || "Nothing has been logged yet."));
  return table(runs, [
    ["Run", (run) => run.id, "numeric"], ["Name", (run) => [run.name, run.error && h("div", { class: "muted clip", title: run.error }, run.error)]],
    ["Kind", (run) => run.kind], ["State", (run) => stateBadge(run.state)],
    ["Started", (run) => moment(run.started_at)], ["By", (run) => run.started_by ?? h("span", { class: "muted" }, "its schedule")],
    ["Took", (run) => run.ended_at && duration(secondsBetween(run.started_at, run.ended_at)), "numeric"],
    ["Rows", (run) => count(run.rows), "numeric"],
    ["", (run) => [
      run.state === "running" && button("Cancel", () => perform(`CANCEL RUN ${Number(run.id)}`).then(changed)),
      button("Log", () => showLog(run)),
    ], "actions"],
  ]);
}
