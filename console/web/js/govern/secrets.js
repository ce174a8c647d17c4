/** @import {Row} from "../api.js" */
import { identifier, literal } from "../spell.js";
import { confirmDrop, statementDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { button } from "../ui/parts.js";
import { nameHeading, objectPage, useHeadings } from "./objects.js";

/** @param {Row} [existing] @returns {Promise<string | undefined>} the name, if the secret was stored */
export async function editSecret(existing) {
  /** @type {Row} */
  const given = {};
  const ran = await statementDialog({
    title: existing ? `Replace the value of ${existing.name}` : "New secret", action: "Store",
    content: [
      !existing && field("Name", input(given, "name", { required: true })),
      // A password field would drop the line ends of a key.
      field("Value", input(given, "value", { rows: 2, required: true, class: "concealed" }), "It is stored encrypted, and nothing shows it again."),
    ],
    statement: (conceal) => `${existing ? `ALTER SECRET ${existing.identity}` : `CREATE SECRET ${identifier(given.name ?? "")}`} ` +
      `AS ${literal(conceal(given.value ?? ""))}`,
  });
  return ran ? given.name : undefined;
}

/** @type {import("../shell.js").Page} */
export const secretsPage = (main, signal) => objectPage(main, signal, {
  kind: "secret", title: "Secrets", about: "Passwords and keys. They can be replaced, and never read back.",
  absent: "Store a password here, and name it in a connection, source or sink.", create: () => editSecret(),
  headings: (changed) => [nameHeading, ["Value", () => h("span", { class: "muted" }, "••••••••")], ...useHeadings, ["", (secret) => secret.owned && [
    button("Replace value", () => editSecret(secret).then(changed)),
    button("Drop", () => confirmDrop("secret", secret.name, secret.identity).then(changed), "quiet danger"),
  ], "actions"]],
});
