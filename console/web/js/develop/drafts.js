/** @import {Row} from "../api.js" */
/** @import {Spec} from "./pipeline.js" */
import { rows, session, sql } from "../api.js";
import { editJob } from "../operate/jobs.js";
import { identifier } from "../spell.js";
import { confirmDrop, dialog } from "../ui/dialog.js";
import { div, h } from "../ui/dom.js";
import { button, message, toast } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @returns {Promise<Spec>} */
async function exported() {
  const answer = await sql("SELECT mr_catalog.export_pipeline($1)", { params: [session.project] });
  answer.notices?.forEach((notice) => toast(notice));
  return answer.rows?.[0][0];
}

/** Lists the saved pipelines, and offers what is deployed or a clean sheet.
 * @param {boolean} isUnsaved @returns {Promise<{spec: Spec, name?: string} | undefined>} what was chosen */
export async function openDialog(isUnsaved) {
  const drafts = await rows("SELECT * FROM mr_catalog.pipelines WHERE schema = $1 ORDER BY name", session.project);
  return new Promise((resolve) => {
    const open = (/** @type {Spec} */ spec, /** @type {string | undefined} */ name) => {
      resolve({ spec, name });
      element.close();
    };
    const actions = (/** @type {Row} */ { schema, name, spec }) => [
      spec && button("Open", () => open(spec, name)),
      button("Schedule", async () => (await editJob({ name, statement: `RUN PIPELINE ${identifier(name)}` })) && (location.hash = "#/jobs"), "quiet"),
      button("Drop", async () => (await confirmDrop("pipeline", name, identifier(schema, name))) && element.close(), "quiet danger"),
    ];
    const element = dialog("Open a pipeline",
      isUnsaved && message({ message: "The canvas has changes that are not saved. Opening anything discards them." }, "warn"),
      drafts.length === 0 ? h("p", { class: "muted" }, "This project has no drafts.") :
        div("card", div("body", table(drafts, [["Draft", (draft) => draft.name], ["Owner", (draft) => draft.owner], ["", actions, "actions"]]))),
      h("footer", { class: "row" },
        button("What is deployed", async () => open(await exported(), undefined)),
        button("A clean sheet", () => open({ version: 1, nodes: [], edges: [] }, undefined)), div("grow"), button("Cancel", () => element.close())));
    element.addEventListener("close", () => resolve(undefined));
  });
}
