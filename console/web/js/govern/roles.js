/** @import {Row} from "../api.js" */
import { rows, session } from "../api.js";
import { identifier, literal } from "../spell.js";
import { confirmDrop, statementDialog } from "../ui/dialog.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { checkbox, field, input, toggle } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { badge, button, card, heading } from "../ui/parts.js";
import { poll } from "../ui/poll.js";
import { table } from "../ui/table.js";

const attributes = Object.entries({ login: "can sign in", superuser: "superuser", createrole: "creates roles", createdb: "creates databases" });

/** @param {Row[]} roles @param {Row} [existing] */
function edit(roles, existing) {
  const before = existing ?? { member_of: [] };
  /** @type {Row} */
  const given = { login: true, ...before };
  const groups = new Set(before.member_of);
  const others = roles.filter((role) => role.name !== before.name);
  /** @param {(secret: string) => string} conceal */
  function statement(conceal) {
    const name = identifier(given.name ?? "");
    const clauses = attributes.filter(([key]) => Boolean(given[key]) !== Boolean(before[key]))
      .map(([key]) => ` ${given[key] ? "" : "NO"}${key.toUpperCase()}`).join("") +
      (given.password ? ` PASSWORD ${literal(conceal(given.password))}` : "");
    const had = new Set(before.member_of);
    return [
      (!existing || clauses) && `${existing ? "ALTER" : "CREATE"} ROLE ${name}${clauses}`,
      ...[...groups.difference(had)].map((group) => `GRANT ${identifier(group)} TO ${name}`),
      ...[...had.difference(groups)].map((group) => `REVOKE ${identifier(group)} FROM ${name}`),
    ].filter(Boolean).join(";\n");
  }
  return statementDialog({
    title: existing ? `Change role ${existing.name}` : "New role", action: existing ? "Save" : "Create", statement,
    content: [
      div("fields",
        field("Name", input(given, "name", { required: true, readonly: Boolean(existing) })),
        field(existing ? "New password" : "Password", input(given, "password", { type: "password", autocomplete: "new-password" }))),
      div("fields", attributes.map(([key, label]) => checkbox(label, given, key))),
      others.length > 0 && [h("h3", {}, "Member of"),
        div("fields", others.map(({ name }) => toggle(name, groups.has(name), (on) => (on ? groups.add(name) : groups.delete(name)))))],
    ],
  });
}

/** @type {import("../shell.js").Page} */
export function rolesPage(main, signal) {
  /** @type {Row[]} */
  let roles = [];
  const body = div("body");
  const add = button([icon("plus"), "New role"], () => edit(roles).then(refresh), "primary");
  const refresh = poll(signal, 3000, async () => {
    roles = await rows(`SELECT rolname AS name, rolcanlogin AS login, rolsuper AS superuser, rolcreaterole AS createrole,
        rolcreatedb AS createdb, ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid ORDER BY 1) AS member_of
      FROM pg_roles r WHERE rolname NOT LIKE 'pg\\_%' ORDER BY 1`);
    const manages = roles.some((role) => role.name === session.user && (role.superuser || role.createrole));
    add.hidden = !manages;
    refill(body, roles, () => table(roles, [
      ["Name", (role) => h("strong", {}, role.name)],
      ["May", (role) => div("row", attributes.map(([key, label]) => role[key] && badge(label, key === "superuser" ? "warn" : "busy"))), "wrap"],
      ["Member of", (role) => role.member_of.join(", ")],
      ["", (role) => [
        h("a", { href: `#/grants?${new URLSearchParams({ role: role.name })}` }, "Grants"),
        (manages || role.name === session.user) && button("Edit", () => edit(roles, role).then(refresh), "quiet"),
        manages && button("Drop", () => confirmDrop("role", role.name, identifier(role.name)).then(refresh), "quiet danger"),
      ], "actions"],
    ]));
  });
  fill(main, heading("Roles", "Who can sign in, here and over SQL. Roles belong to the whole server.", add), card("", null, body));
}
