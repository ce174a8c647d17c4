/** @import {Row} from "../api.js" */
import { value } from "../api.js";
import { loadManifests, optionFields } from "../manifests.js";
import { identifier, literal } from "../spell.js";
import { confirmDrop, definitionOf, show, statementDialog } from "../ui/dialog.js";
import { div, fill } from "../ui/dom.js";
import { field, input, select } from "../ui/form.js";
import { button, toast } from "../ui/parts.js";
import { nameHeading, objectPage, useHeadings } from "./objects.js";

/** @param {Row} connection */
export const testButton = (connection) => button("Test", async () => {
  await value("SELECT mr_catalog.test_connection($1)", connection.identity);
  toast({ message: `The other side of ${connection.name} answers.` }, "good");
});

/** @param {Row} options */
const assignments = (options) => Object.entries(options).map(([name, given]) =>
  `${identifier(...name.split("."))} = ${given.secret ? `SECRET ${given.secret}` : literal(given)}`);

/** @param {Row} [existing] */
async function edit(existing) {
  const manifests = await loadManifests();
  /** @type {Row} */
  const given = { type: existing?.connector };
  const fields = div("stack");
  const render = () => fill(fields, optionFields(manifests, manifests.optionsOf(given.type, "connection")
    .map((option) => ({ ...option, required: option.required && !existing, prominent: true })), (given.options = {})));
  const content = existing ? [await definitionOf("connection", existing.identity), "Fill in only what is to change."] : [div("fields",
    field("Name", input(given, "name", { required: true })),
    field("Type", select(given, "type", manifests.connectors.filter((c) => c.connects).map((c) => c.name), render)))];
  render();
  return statementDialog({
    title: existing ? `Change connection ${existing.name}` : "New connection", action: existing ? "Save" : "Create",
    content: [...content, fields],
    statement: () => (existing ? `ALTER CONNECTION ${existing.identity} SET (${assignments(given.options).join(", ")})` :
      `CREATE CONNECTION ${identifier(given.name ?? "")} WITH (\n  ${assignments({ type: given.type, ...given.options }).join(",\n  ")}\n)`),
  });
}

/** @type {import("../shell.js").Page} */
export const connectionsPage = (main, signal) => objectPage(main, signal, {
  kind: "connection", title: "Connections", about: "The ways to outside systems, which sources and sinks share.",
  absent: "A connection holds an address and its credentials once. Roles that are granted it can use it without seeing them.",
  create: () => edit(),
  headings: (changed) => [nameHeading, ["Type", (c) => c.connector], ...useHeadings, ["", (c) => [
    testButton(c), button("Definition", async () => show(c.name, await definitionOf("connection", c.identity)), "quiet"),
    c.owned && button("Edit", () => edit(c).then(changed), "quiet"),
    c.owned && button("Drop", () => confirmDrop("connection", c.name, c.identity).then(changed), "quiet danger"),
  ], "actions"]],
});
