// What the wizard and the canvas do with a pipeline spec. Only the server turns one into SQL.
/** @import {Problem, Row} from "../api.js" */
import { sql } from "../api.js";
import { identifier, literal } from "../spell.js";
import { show, statementDialog } from "../ui/dialog.js";
import { div, fill, h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { badge, failure, message, toast } from "../ui/parts.js";
import { resultTable, table } from "../ui/table.js";

/** @typedef {{id: string, type: string, name: string, props: Row, at?: {x: number, y: number}}} SpecNode */
/** @typedef {{version: number, nodes: SpecNode[], edges: {from: string, to: string}[],
 *   waitFor?: {sink: string, after: string}[]}} Spec */
/** @typedef {{valid: boolean, errors: Problem[], nodes: Row[], sql?: string, deploy?: string[]}} Report */

/** @param {object | undefined} value */
const isEmpty = (value) => Object.keys(value ?? {}).length === 0;

/** Leaves out the empty objects that forms keep ready. @param {unknown} value @param {number} [indent] */
export const textOf = (value, indent) => JSON.stringify(value, (key, inner) => {
  if (["columns", "select"].includes(key) && Array.isArray(inner)) return inner.filter((item) => !isEmpty(item));
  return ["options", "watermark"].includes(key) && isEmpty(inner) ? undefined : inner;
}, indent);

/** @param {string} text a script or a spec @param {AbortSignal} [signal] @returns {Promise<Report>} */
export const analyse = async (text, signal) => (await sql("SELECT mr_catalog.analyse($1)", { params: [text], signal })).rows?.[0][0];

/** @param {Spec} spec @param {SpecNode} node */
export const inputsOf = (spec, node) =>
  spec.edges.filter((edge) => edge.to === node.id).flatMap((edge) => spec.nodes.filter((other) => other.id === edge.from));

/** @param {SpecNode} node */
export const referenceTo = (node) => node.props.relation ?? identifier(node.name ?? "");

/** @param {Spec} spec @param {Problem} problem */
export function problemIn(spec, problem) {
  const name = spec.nodes.find((node) => node.id === problem.node)?.name;
  return message(name ? { ...problem, message: `${name}: ${problem.message}` } : problem);
}

/** @param {Spec} spec @param {SpecNode} node @param {AbortSignal} signal */
async function previewOf(spec, node, signal) {
  const { rows = [], notices = [] } = await sql("SELECT mr_catalog.preview($1, $2)", { params: [textOf(spec), node.id], signal });
  return [notices.length > 0 && div("stack padded", notices.map((notice) => message(notice))), resultTable(rows[0][0])];
}

/** @param {HTMLElement} into @param {Spec} spec @param {SpecNode} node @param {AbortSignal} signal */
export async function preview(into, spec, node, signal) {
  fill(into, h("p", { class: "muted padded" }, "Reading…"));
  const shown = await previewOf(spec, node, signal).catch(failure);
  if (!signal.aborted) fill(into, shown);
}

/** Shows what would change, and makes it so in one transaction. @param {Spec} spec */
export async function deploy(spec) {
  const report = await analyse(textOf(spec));
  if (!report.valid) return show("This cannot be deployed yet", report.errors.map((problem) => problemIn(spec, problem)));
  if (!report.deploy?.length) return toast({ message: "Everything is already deployed as it is here." }, "good");
  const losses = report.nodes.flatMap((node) => (node.losses ?? []).map((/** @type {string} */ loss) => `${node.name} loses ${loss}.`));
  const changed = report.nodes.filter((node) => !node.unchanged);
  const ran = await statementDialog({
    title: "Deploy in one transaction", action: "Deploy", danger: losses.length > 0, statement: () => `${report.deploy?.join(";\n\n")};`,
    content: [
      div("card", div("body", table(changed, [
        ["Change", (node) => badge(node.change)], ["Object", (node) => [h("span", { class: "muted" }, `${node.kind} `), node.name]],
        ["", (node) => node.notes?.join("\n"), "wrap"],
      ]))),
      losses.length > 0 && message({ message: losses.join("\n") }),
    ],
  });
  if (ran) location.hash = "#/flow";
  return ran;
}

/** @param {Spec} spec @param {string} [current] its name, if it has one @returns {Promise<string | undefined>} the name */
export async function saveDraft(spec, current) {
  const given = { name: current };
  const ran = await statementDialog({
    title: "Save as a draft", action: "Save",
    content: [field("Name", input(given, "name", { required: true }), "Nothing is deployed. A job can run a saved pipeline once.")],
    statement: () => `CREATE ${given.name === current ? "OR REPLACE " : ""}PIPELINE ${identifier(given.name ?? "")} AS ${literal(textOf(spec))}`,
  });
  return ran ? given.name : undefined;
}
