// The forms of source and sink nodes.
/** @import {Row} from "../api.js" */
/** @import {Manifests} from "../manifests.js" */
/** @import {SpecNode} from "./pipeline.js" */
import { problemOf, value } from "../api.js";
import { optionFields } from "../manifests.js";
import { div, fill, h } from "../ui/dom.js";
import { checkbox, field, input, list, select, touch } from "../ui/form.js";
import { button, message } from "../ui/parts.js";
import { resultTable } from "../ui/table.js";
import { textOf } from "./pipeline.js";

const [existing, plainTable] = ["(existing)", "(table)"];
const encodingOfEnding = new Map([["csv", "csv"], ["tsv", "csv"], ["parquet", "parquet"], ["avro", "avro"]]);
const commonTypes = ["text", "bigint", "integer", "numeric", "double precision", "boolean", "timestamptz", "timestamp", "date", "uuid", "jsonb"];

/** Where a source reads, or a sink writes. @param {Manifests} manifests @param {SpecNode} node */
export function connectorForm(manifests, node) {
  const form = div("stack");
  const reads = node.type === "source";
  const relations = manifests.objectsOf("source", "table", "materialized view", "view");
  const offered = manifests.connectors.filter((connector) => (reads ? connector.reads : connector.writes));
  /** @type {[string, string][]} */
  const others = reads ? [[plainTable, "A table to INSERT into"]] : [];
  if (reads && relations.length > 0) others.push([existing, "An existing table or view"]);
  const connected = manifests.objectsOf("connection").find((c) => c.reference === node.props.connection || c.identity === node.props.connection);
  const choice = { connector: node.props.relation ? existing : node.props.connector ?? connected?.connector ?? plainTable };

  function chosen() {
    const { connector } = choice;
    const { columns, sql } = node.props;
    const needsTable = connector === plainTable || (reads && offered.find((each) => each.name === connector)?.needs_table);
    node.props = connector === existing ? {} : { connector: connector === plainTable ? undefined : connector, table: needsTable || undefined, columns, sql };
    render();
    touch(form);
  }

  function render() {
    const { props } = node;
    const connector = offered.find((each) => each.name === choice.connector);
    const connections = manifests.objectsOf("connection").filter((c) => c.connector === connector?.name);
    fill(form,
      div("fields",
        field(reads ? "Read from" : "Write to", select(choice, "connector", [...offered.map((each) => each.name), ...others], chosen), connector?.description),
        choice.connector === existing && field("Relation", select(props, "relation", relations.map((r) => [r.reference, `${r.reference} (${r.kind})`]))),
        connections.length > 0 && field("Connection", select(props, "connection", [["", "None"], ...connections.map((c) => c.reference)], () => {
          render();
          touch(form);
        }))),
      connector && optionFields(manifests, [
        ...(props.connection ? [] : manifests.optionsOf(connector.name, "connection")), ...manifests.optionsOf(connector.name, node.type),
      ].map((option) => ({ ...option, prominent: !option.common && option.default_value && option.used_by !== "connection" })), (props.options ??= {})),
      connector?.formatted && formatForm(manifests, (props.format ??= { encoding: "json" }), reads));
  }
  // The encoding that a form starts with gives way to what the path ends in.
  form.addEventListener("input", ({ target }) => {
    const { name, value } = /** @type {HTMLInputElement} */ (target);
    const picker = /** @type {HTMLSelectElement | null} */ (form.querySelector("[name=encoding]"));
    const implied = name === "path" && reads && encodingOfEnding.get(value.split(".").at(-1)?.toLowerCase() ?? "");
    if (picker?.value !== "json" || !implied) return;
    picker.value = implied;
    picker.dispatchEvent(new Event("input"));
  });
  render();
  return form;
}

/** @param {Manifests} manifests @param {Row} format @param {boolean} reads */
function formatForm(manifests, format, reads) {
  const form = div("stack");
  const offered = manifests.encodings.filter((encoding) => (reads ? encoding.reads : encoding.writes));
  function render() {
    const encoding = offered.find((each) => each.name === format.encoding.toLowerCase());
    fill(form,
      div("fields",
        field("Encoding", select(format, "encoding", offered.map((each) => each.name), () => {
          format.options = {};
          render();
          touch(form);
        }), encoding?.description),
        field("Envelope", select(format, "envelope", encoding?.[reads ? "read_envelopes" : "write_envelopes"] ?? []),
          "Plain rows are only ever added. The others carry updates and deletes.")),
      optionFields(manifests, manifests.optionsOf(encoding?.name, reads ? "decode" : "encode"), (format.options ??= {}), "More options of the encoding"));
  }
  render();
  return form;
}

/** Edits a list of names as one text with commas. @param {Row} holder @param {string} key @param {string} placeholder */
export function commaList(holder, key, placeholder) {
  const text = { [key]: holder[key]?.join(", ") };
  const element = input(text, key, { placeholder });
  element.addEventListener("input", () => (holder[key] = text[key]?.split(/,(?![^(]*\))/).map((/** @type {string} */ part) => part.trim())));
  return element;
}

/** The columns of a source, which the server can infer from a sample.
 * @param {SpecNode} node @param {HTMLElement} [sample] is where to show that @param {boolean} [atOnce] */
export function columnsForm(node, sample, atOnce) {
  const [form, notes] = [div("stack"), div("stack")];
  async function infer() {
    const { props } = node;
    try {
      const bare = { ...node, props: { ...props, columns: undefined, watermark: undefined, primaryKey: undefined } };
      const found = await value("SELECT mr_catalog.infer_columns(mr_catalog.pipeline_sql($1))", textOf({ version: 1, nodes: [bare] }));
      props.columns = found.columns;
      if (found.primaryKey?.length) props.primaryKey = found.primaryKey;
      if (props.format) Object.assign((props.format.options ??= {}), found.formatOptions);
      fill(notes, found.notes?.map((/** @type {string} */ note) => message({ message: note }, "busy")));
      if (sample) fill(sample, resultTable({ tag: "", columns: found.columns, rows: found.sample }));
    } catch (error) {
      const problem = problemOf(error);
      fill(notes, message({ ...problem, hint: problem.hint?.replace(/^Declare the columns in parentheses.*/, "Add the columns below.") }, "warn"));
    }
    render();
    touch(form);
  }
  function render() {
    const { props } = node;
    if (props.relation) return fill(form, h("p", { class: "muted" }, "It has the columns of the relation."));
    const watermark = (props.watermark ??= {});
    fill(form,
      div("row", h("h3", { class: "grow" }, "Columns"), props.connector && button("Infer from the data", infer)), notes,
      h("datalist", { id: "types" }, commonTypes.map((type) => h("option", { value: type }))),
      list(props, "columns", "column", (column) => [
        input(column, "name", { placeholder: "name", "aria-label": "Column", name: "column" }),
        input(column, "type", { placeholder: "type", "aria-label": "Type", list: "types" }),
      ]),
      h("details", { open: Boolean(props.primaryKey || watermark.column) }, h("summary", {}, "Key and event time"), div("stack",
        props.connector && checkbox("Store the rows in a table", props, "table"),
        div("fields",
          field("Primary key", commaList(props, "primaryKey", "id"), "For a table whose rows are updated."),
          field("Event time", input(watermark, "column", { placeholder: "at" }), "The column that windows go by."),
          field("Watermark", input(watermark, "as", { placeholder: "at - INTERVAL '5 seconds'" }), "An older row than this is late.")))));
  }
  render();
  if (atOnce && node.props.connector && !node.props.columns) infer();
  return form;
}
