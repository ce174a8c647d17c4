/** @import {Row} from "../api.js" */
import { rows, session } from "../api.js";
import { moment } from "../format.js";
import { identifier, literal } from "../spell.js";
import { confirmDrop, perform, statementDialog } from "../ui/dialog.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { button, card, empty, heading } from "../ui/parts.js";
import { poll } from "../ui/poll.js";
import { table } from "../ui/table.js";
import { stateBadge } from "./runs.js";

/** @param {Row} job has the name, schedule and statement to start from @param {boolean} [exists] */
export function editJob(job, exists) {
  const given = { ...job };
  const zone = given.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const path = job.search_path?.map((/** @type {string} */ schema) => identifier(schema)).join(", ");
  return statementDialog({
    title: exists ? `Change job ${job.name}` : "New job", action: exists ? "Save" : "Create",
    content: [
      div("fields",
        field("Name", input(given, "name", { required: true, readonly: exists })),
        field("Schedule", input(given, "schedule", { placeholder: "30 2 * * *" }), "Cron, @hourly or @every 10m. With none, it runs when asked.")),
      field("Statement", input(given, "statement", { rows: 4, required: true, placeholder: "DELETE FROM visit WHERE at < now() - INTERVAL '30 days'" }),
        "Each run is one transaction, with the rights of the job's owner."),
    ],
    statement: () => `SET TimeZone = ${literal(zone)};\n${path ? `SET search_path = ${path};\n` : ""}` +
      `CREATE ${exists ? "OR REPLACE " : ""}JOB ${exists ? identifier(job.schema, job.name) : identifier(given.name ?? "")}` +
      `${given.schedule ? ` SCHEDULE ${literal(given.schedule)}` : ""}\n  AS ${literal(given.statement ?? "")}`,
  });
}

/** @type {import("../shell.js").Page} */
export function jobsPage(main, signal) {
  const body = div("body");
  const create = () => button([icon("plus"), "New job"], () => editJob({}).then(refresh), "primary");
  const refresh = poll(signal, 1000, async () => {
    const jobs = await rows("SELECT *, pg_has_role(owner, 'USAGE') AS owned FROM mr_catalog.jobs WHERE schema = $1 ORDER BY name", session.project);
    if (body.matches(":active")) return;
    refill(body, jobs, () => (jobs.length ? jobTable(jobs, () => refresh()) :
      empty("job", "No jobs in this project", "A job runs a statement or a saved pipeline, on a schedule or when asked.", create())));
  });
  fill(main, heading("Jobs", "Statements and pipelines that run on a schedule, or when asked.", create()), card("", null, body));
}

/** @param {Row[]} jobs @param {() => void} changed */
function jobTable(jobs, changed) {
  /** @param {Row} job */
  function actions(job) {
    const name = identifier(job.schema, job.name);
    const act = (/** @type {string} */ label, /** @type {string} */ statement) => button(label, () => perform(statement).then(changed));
    return [
      job.owned && job.schedule && (job.paused ? act("Resume", `ALTER JOB ${name} RESUME`) : act("Pause", `ALTER JOB ${name} PAUSE`)),
      job.state === "running" ? act("Cancel", `CANCEL JOB ${name}`) : act("Run now", `RUN JOB ${name} NOWAIT`),
      job.owned && button("Edit", () => editJob(job, true).then(changed), "quiet"),
      job.owned && button("Drop", () => confirmDrop("job", job.name, name).then(changed), "quiet danger"),
    ];
  }
  return table(jobs, [
    ["Job", (job) => [h("strong", {}, job.name), h("div", { class: "mono muted clip brief", title: job.statement }, job.statement)]],
    ["State", (job) => stateBadge(job.state)],
    ["Schedule", (job) => job.schedule && [h("code", {}, job.schedule), div("muted", job.time_zone)]],
    ["Next", (job) => moment(job.next_run_at)],
    ["Last run", (job) => job.last_run && h("a", { href: `#/runs?${new URLSearchParams({ name: job.name })}` }, stateBadge(job.last_state))],
    ["Owner", (job) => job.owner], ["", actions, "actions"],
  ]);
}
