/** @import {Row} from "../api.js" */
import { identifier, literal } from "../spell.js";
import { confirmDrop, definitionOf, show, statementDialog } from "../ui/dialog.js";
import { div, h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { button } from "../ui/parts.js";
import { nameHeading, objectPage, useHeadings } from "./objects.js";

function create() {
  /** @type {Row} */
  const given = {};
  return statementDialog({
    title: "New function", action: "Create",
    content: [
      div("fields",
        field("Name", input(given, "name", { required: true, placeholder: "with_tax" })),
        field("Returns", input(given, "result", { required: true, placeholder: "numeric" }))),
      field("Arguments", input(given, "arguments", { placeholder: "price numeric, rate numeric" })),
      field("Body", input(given, "body", { rows: 4, required: true, placeholder: "SELECT round(price * (1 + rate), 2)" }),
        "A query. For a function in WebAssembly, use the SQL editor."),
    ],
    statement: () => `CREATE FUNCTION ${identifier(given.name ?? "")}(${given.arguments ?? ""}) RETURNS ${given.result ?? ""}\n` +
      `  LANGUAGE sql AS ${literal(given.body ?? "")}`,
  });
}

/** @type {import("../shell.js").Page} */
export const functionsPage = (main, signal) => objectPage(main, signal, {
  kind: "function", title: "Functions", about: "Your own, in SQL or WebAssembly.",
  absent: "A function gives a name to an expression or a query, for views and statements to share.", create,
  headings: (changed) => [
    nameHeading, ["Arguments", (f) => h("code", {}, f.arguments)], ["Returns", (f) => h("code", {}, f.result)], ...useHeadings,
    ["", (f) => [
      button("Definition", async () => show(f.name, await definitionOf("function", f.identity))),
      f.owned && button("Drop", () => confirmDrop(f.aggregates ? "aggregate" : "function", f.name, f.identity).then(changed), "quiet danger"),
    ], "actions"],
  ],
});
