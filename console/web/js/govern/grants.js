/** @import {Row} from "../api.js" */
import { rows, session } from "../api.js";
import { identifier } from "../spell.js";
import { statementDialog } from "../ui/dialog.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { checkbox, field, input, select, toggle } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { button, card, empty, heading } from "../ui/parts.js";
import { poll } from "../ui/poll.js";
import { table } from "../ui/table.js";

/** The privileges worth offering for a kind. Any other has only USAGE. @type {Record<string, string[]>} */
const offered = {
  schema: ["USAGE", "CREATE"], table: ["SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES"],
  source: ["SELECT"], view: ["SELECT"], "materialized view": ["SELECT"], sink: ["SELECT"],
  sequence: ["USAGE", "SELECT", "UPDATE"], function: ["EXECUTE"], job: ["EXECUTE"],
};

/** @param {Row} object */
const subject = (object) => `${object.kind.toUpperCase()} ${object.identity}`;
/** @param {string} role */
const grantee = (role) => (role === "public" ? "PUBLIC" : identifier(role));

async function grant() {
  const [objects, roles] = await Promise.all([
    rows("SELECT * FROM mr_catalog.objects WHERE schema = $1 ORDER BY kind <> 'schema', kind, name", session.project),
    rows("SELECT rolname FROM pg_roles WHERE rolname NOT LIKE 'pg\\_%' ORDER BY rolsuper, rolname"),
  ]);
  /** @type {Row} */
  const given = {};
  const boxes = div("fields");
  /** @type {Set<string>} */
  let chosen = new Set();
  const object = () => objects[Number(given.object)];
  function render() {
    const privileges = offered[object().kind] ?? ["USAGE"];
    chosen = new Set(privileges.slice(0, 1));
    fill(boxes, privileges.map((name) => toggle(name, chosen.has(name), (on) => (on ? chosen.add(name) : chosen.delete(name)))));
  }
  const choices = div("fields",
    field("On", select(given, "object", objects.map((o, i) => [String(i), `${o.kind} ${o.name}`]), render)),
    field("To", select(given, "role", [...roles.map((role) => role.rolname), ["public", "every role"]])));
  render();
  return statementDialog({
    title: "Grant privileges", action: "Grant", content: [choices, boxes, checkbox("They may grant these to others", given, "onward")],
    statement: () => `GRANT ${[...chosen].join(", ")} ON ${subject(object())} TO ${grantee(given.role)}${given.onward ? " WITH GRANT OPTION" : ""}`,
  });
}

/** @param {Row} g */
const revoke = (g) => statementDialog({
  title: "Revoke these privileges?", action: "Revoke", danger: true,
  statement: () => `REVOKE ${g.privileges} ON ${subject(g)} FROM ${grantee(g.grantee)}`,
});

/** @type {import("../shell.js").Page} */
export function grantsPage(main, signal, query) {
  /** @type {Row} */
  const filter = { text: query.get("role") };
  const body = div("body");
  const refresh = poll(signal, 3000, async () => {
    const grants = await rows(`SELECT kind, name, identity, grantee, grantor, string_agg(privilege, ', ' ORDER BY privilege) AS privileges,
        pg_has_role(grantor, 'USAGE') AS revocable
      FROM mr_catalog.grants JOIN mr_catalog.objects ON id = object
      WHERE schema = $1 AND grantee <> owner AND strpos(lower(grantee || ' ' || name), lower($2)) > 0
      GROUP BY 1, 2, 3, 4, 5 ORDER BY grantee, kind, name`, session.project, filter.text ?? "");
    refill(body, grants, () => (grants.length === 0 ? empty("grant", "No grants to show", "An owner may do anything with its own objects. Others need a grant.") :
      table(grants, [
        ["Role", (g) => h("strong", {}, g.grantee === "public" ? "every role" : g.grantee)], ["May", (g) => h("code", {}, g.privileges), "wrap"],
        ["On", (g) => [h("span", { class: "muted" }, `${g.kind} `), g.name]], ["Granted by", (g) => g.grantor],
        ["", (g) => g.revocable && button("Revoke", () => revoke(g).then(refresh), "quiet danger"), "actions"],
      ])));
  });
  fill(main, heading("Grants", "What roles other than the owners may do in this project.",
    h("div", { oninput: refresh }, input(filter, "text", { type: "search", placeholder: "Role or object", "aria-label": "Role or object" })),
    button([icon("plus"), "Grant"], () => grant().then(refresh), "primary")), card("", null, body));
}
