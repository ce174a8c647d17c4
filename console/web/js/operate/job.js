// The job on Flink of the view or sink that is selected in the dataflow.
/** @import {Row} from "../api.js" */
import { rows, sql } from "../api.js";
import { bytes, count } from "../format.js";
import { identifier } from "../spell.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { badge } from "../ui/parts.js";
import { poll } from "../ui/poll.js";
import { table } from "../ui/table.js";

/** @param {HTMLElement} into @param {AbortSignal} signal @param {Row} relation */
export async function showJob(into, signal, { kind, schema, name }) {
  const [figures, script] = [div(""), div("padded")];
  fill(into, figures, script);
  poll(signal, 1000, async () => {
    const jobs = await rows("SELECT * FROM mr_catalog.deployments WHERE schema = $1 AND name = $2", schema, name);
    refill(figures, jobs, () => table(jobs, [
      ["State", (job) => badge(job.state), "state"], ["Flink's job", (job) => job.job_id], ["Epoch", (job) => count(job.epoch)],
      ["Parallelism", (job) => count(job.parallelism)], ["Checkpoint", (job) => count(job.checkpoint)],
      ["Unread files", (job) => bytes(job.unread_bytes)], ["Unread pieces", (job) => count(job.unread_pieces)],
    ]));
  });
  const plan = await sql(`EXPLAIN (FORMAT JSON) ${kind.toUpperCase()} ${identifier(schema, name)}`, { text: true, signal });
  fill(script, h("pre", {}, scriptIn(JSON.parse(String(plan.rows?.[0][0]))).join("\n")));
}

/** @param {Row} node @returns {string[]} */
const scriptIn = (node) => node.script ?? (node.inputs ?? []).flatMap(scriptIn);
