// The form of a mapper or a fusion.
/** @import {Row} from "../api.js" */
/** @import {SpecNode} from "./pipeline.js" */
import { identifier } from "../spell.js";
import { div, fill, h } from "../ui/dom.js";
import { checkbox, field, input, list, select, toggle, touch } from "../ui/form.js";
import { commaList } from "./connector_forms.js";
import { referenceTo } from "./pipeline.js";

/** @param {SpecNode} node @param {SpecNode[]} inputs @param {(input: SpecNode) => Row[] | undefined} fieldsOf */
export function queryForm(node, inputs, fieldsOf) {
  const form = div("stack");
  /** @type {[string, string][]} */
  const ways = node.type === "mapper" ? [["select", "Choose, filter and group"]] : [["join", "Join two inputs"], ["union", "Put rows together"]];
  const choice = { way: ["sql", "union", "join"].find((key) => key in node.props) ?? ways[0][0] };

  function chosen() {
    const { materialized, emitOnWindowClose, options } = node.props;
    const sql = choice.way === "sql" ? `SELECT *\nFROM ${inputs.map(referenceTo).join(", ")}` : undefined;
    node.props = { materialized, emitOnWindowClose, options, ...(sql && { sql }) };
    render();
    touch(form);
  }

  function render() {
    const { props } = node;
    const known = inputs.filter(fieldsOf).map((each) =>
      h("small", {}, h("strong", {}, referenceTo(each)), ` has ${fieldsOf(each)?.map((column) => identifier(column.name)).join(", ")}`));
    fill(form,
      field("How", select(choice, "way", [...ways, ["sql", "Write a query"]], chosen)), known,
      choice.way === "sql" && field("Query", input(props, "sql", { rows: 8 })),
      choice.way === "union" && field("Rows that repeat", select(props, "union", [["all", "Keep them all"], ["distinct", "Keep one of each"]])),
      choice.way === "join" && div("fields",
        field("Kind of join", select(props, "join", ["inner", "left", "right", "full"])),
        field("On", input(props, "on", { placeholder: inputs.map((each) => `${referenceTo(each)}.id`).join(" = ") }))),
      (choice.way === "select" || choice.way === "join") && clauses(props),
      toggle("Store the result, and keep it up to date", props.materialized !== false, (on) => (props.materialized = on ? undefined : false)),
      checkbox("Emit each window once, when it closes", props, "emitOnWindowClose"));
  }
  render();
  return form;
}

/** @param {Row} props */
const clauses = (props) => [
  div("", h("h3", {}, "Columns of the result"), h("small", {}, "With none, it has them all.")),
  list(props, "select", "column", (item) => [
    input(item, "expr", { placeholder: "expression", "aria-label": "Expression" }), input(item, "as", { placeholder: "name", "aria-label": "Name" }),
  ]),
  div("fields",
    field("Keep rows where", input(props, "where", { placeholder: "amount > 0" })),
    field("Group by", commaList(props, "groupBy", "country, city")),
    field("Keep groups where", input(props, "having", { placeholder: "count(*) > 1" }))),
];
