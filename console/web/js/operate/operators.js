// The running plan of a view or sink, from EXPLAIN ANALYZE.
/** @import {Row} from "../api.js" */
import { value } from "../api.js";
import { bytes, percent, short } from "../format.js";
import { div, fill, h, refill } from "../ui/dom.js";
import { graph } from "../ui/graph.js";
import { icon } from "../ui/icons.js";
import { failure } from "../ui/parts.js";
import { poll } from "../ui/poll.js";
import { rateMeter } from "./rates.js";

/** Lists a tree's nodes, inputs first. @param {Row} node @param {string} id @param {string} [reader] @returns {Row[]} */
const flatten = (node, id, reader) => [
  ...(node.inputs ?? []).flatMap((/** @type {Row} */ input, /** @type {number} */ i) => flatten(input, `${id}.${i}`, id)),
  { ...node, ...node.usage, id, reader },
];

/** @param {HTMLElement} into @param {AbortSignal} signal @param {string} kind @param {string} name */
export function showOperators(into, signal, kind, name) {
  const [picture, meter] = [graph({ width: 176, height: 92 }), rateMeter()];
  poll(signal, 1000, async () => {
    let operators;
    try {
      operators = flatten(JSON.parse(await value(`EXPLAIN (ANALYZE, FORMAT JSON) ${kind.toUpperCase()} ${name}`)), "0");
    } catch (error) {
      refill(into, String(error), () => failure(error));
      return;
    }
    const rate = meter(operators);
    if (!picture.isConnected) fill(into, picture);
    picture.update(operators.map((o) => ({
      id: o.id, kind: "operator", title: [o.operator, o.settings, o.state && `Keeps ${o.state}`, o.bound].filter(Boolean).join("\n"),
      content: [
        div("", icon(o.state ? "view" : "operator"), h("strong", { class: "clip" }, o.operator)),
        div("facts", h("span", { class: "clip" }, o.settings || "\u00a0")),
        div("facts", h("span", { class: "rate" }, `${short(rate(o.id, "rows"))} rows/s`), `${percent(rate(o.id, "nanoseconds") / 1e9)} CPU`),
        div("facts", o.state ? `${bytes(o.stored_bytes ?? 0)} stored` : "no state"),
      ],
    })), operators.filter((o) => o.reader).map((o) => ({ from: o.id, to: o.reader, kind: rate(o.id, "rows") ? "moving" : "" })));
  });
}
