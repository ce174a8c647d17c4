// What the pages of connections, secrets and functions have in common.
/** @import {Heading} from "../ui/table.js" */
import { rows, session } from "../api.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { button, card, empty, heading } from "../ui/parts.js";
import { poll } from "../ui/poll.js";
import { table } from "../ui/table.js";

/** @type {Heading} */
export const nameHeading = ["Name", (o) => [h("strong", {}, o.name), o.comment && div("muted clip", o.comment)]];
/** @type {Heading[]} */
export const useHeadings = [["Owner", (o) => o.owner], ["Used by", (o) => o.used_by.join(", ") || h("span", { class: "muted" }, "nothing")]];

/** Lists the project's objects of a kind.
 * @param {HTMLElement} main @param {AbortSignal} signal
 * @param {{kind: string, title: string, about: string, absent: string, create: () => Promise<unknown>,
 *   headings: (changed: () => void) => Heading[]}} page */
export function objectPage(main, signal, { kind, title, about, absent, create, headings }) {
  const body = div("body");
  const add = () => button([icon("plus"), `New ${kind}`], () => create().then(refresh), "primary");
  const refresh = poll(signal, 3000, async () => {
    const objects = await rows(`
      SELECT o.*, pg_has_role(owner, 'USAGE') AS owned, ARRAY(SELECT u.name FROM mr_catalog.objects u WHERE o.id = ANY (u.needs) ORDER BY 1) AS used_by,
        CASE kind WHEN 'function' THEN pg_get_function_identity_arguments(id::oid) END AS arguments,
        CASE kind WHEN 'function' THEN pg_get_function_result(id::oid) END AS result,
        EXISTS (SELECT FROM pg_proc WHERE oid = id::oid AND prokind = 'a') AS aggregates
      FROM mr_catalog.objects o WHERE kind = $1 AND schema = $2 ORDER BY name, identity`, kind, session.project);
    refill(body, objects, () => (objects.length ? table(objects, headings(() => refresh())) : empty(kind, `No ${kind}s in this project`, absent, add())));
  });
  fill(main, heading(title, about, add()), card("", null, body));
}
