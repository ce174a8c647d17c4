// The objects of a project, beside the editor.
/** @import {Row} from "../api.js" */
import { problemOf, rows, session } from "../api.js";
import { identifier } from "../spell.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { familyOf, icon } from "../ui/icons.js";
import { button, card, shortened } from "../ui/parts.js";
import { poll } from "../ui/poll.js";

const kinds = ["source", "table", "materialized view", "view", "sink", "function", "job", "pipeline", "connection"];
const readable = kinds.slice(0, 4);

/** @param {AbortSignal} signal @param {(statement: string) => void} run */
export function objectBrowser(signal, run) {
  const body = div("body");
  const search = h("input", { type: "search", class: "grow", placeholder: "Find an object", "aria-label": "Find an object", oninput: () => refresh() });
  /** An object keeps its entry, which may be open, while others come and go. @type {Map<string, HTMLElement>} */
  let entries = new Map();
  const keyOf = (/** @type {Row} */ o) => `${o.id} ${o.kind} ${o.identity}`;
  const refresh = poll(signal, 5000, async () => {
    const objects = await rows(`SELECT id, kind, name, identity FROM mr_catalog.objects
      WHERE schema = $1 AND kind = ANY ($2) AND strpos(lower(name), lower($3)) > 0 ORDER BY name`, session.project, kinds, search.value);
    entries = new Map(objects.map((o) => [keyOf(o), entries.get(keyOf(o)) ?? entry(o, run)]));
    const groups = Map.groupBy(objects, (o) => o.kind);
    refill(body, objects, () => (objects.length === 0 ? h("p", { class: "muted padded" }, "No objects to show.") :
      kinds.filter((kind) => groups.has(kind)).map((kind) =>
        div("", h("h3", {}, `${kind[0].toUpperCase()}${kind.slice(1)}s`), groups.get(kind)?.map((o) => entries.get(keyOf(o)))))));
  });
  return { element: card("browser", [search], body), refresh };
}

/** @param {Row} object @param {(statement: string) => void} run */
function entry({ kind, name, identity }, run) {
  const inside = div("columns");
  const relation = identifier(name);
  async function open() {
    const columns = readable.includes(kind) ? await rows(`SHOW COLUMNS FROM ${identity}`) : [];
    fill(inside, columns.map((column) => [div("clip", column.name), div("clip muted numeric", column.type)]), div("row",
      readable.includes(kind) && button("Select", () => run(`SELECT * FROM ${relation} LIMIT 100;`)),
      (kind === "table" || kind === "materialized view") && button("Follow", () => run(`SUBSCRIBE ${relation};`)),
      button("SQL", () => run(`SHOW CREATE ${kind.toUpperCase()} ${identity};`))));
  }
  const element = h("details", { ontoggle: () => element.open && open().catch((error) => fill(inside, problemOf(error).message)) },
    h("summary", { class: "entry", title: name }, h("span", { class: `kind row ${familyOf(kind)}` }, icon(familyOf(kind))), shortened(name)), inside);
  return element;
}
