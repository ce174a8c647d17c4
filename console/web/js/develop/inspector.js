// The form of the node that is selected on the canvas.
/** @import {Manifests} from "../manifests.js" */
/** @import {Report, Spec, SpecNode} from "./pipeline.js" */
import { div, h } from "../ui/dom.js";
import { field, input, select, toggle } from "../ui/form.js";
import { columnsForm, connectorForm } from "./connector_forms.js";
import { inputsOf } from "./pipeline.js";
import { queryForm } from "./query_form.js";

/** @param {Manifests} manifests @param {Spec} spec @param {SpecNode} node @param {Report | undefined} report */
export function inspector(manifests, spec, node, report) {
  const name = field("Name", input(node, "name"));
  if (node.type === "source") return [name, connectorForm(manifests, node), columnsForm(node)];
  const own = node.type === "sink" ? [connectorForm(manifests, node), leaderField(spec, node)] :
    [queryForm(node, inputsOf(spec, node), (each) => report?.nodes.find((n) => n.id === each.id)?.fields)];
  return [name, inputBoxes(spec, node), ...own];
}

/** The way to connect nodes with no pointer, and to part them. @param {Spec} spec @param {SpecNode} node */
function inputBoxes(spec, node) {
  const inputs = inputsOf(spec, node);
  const candidates = spec.nodes.filter((other) => other !== node && other.type !== "sink");
  return h("details", { open: candidates.length <= 6 || inputs.length === 0 }, h("summary", {}, `Inputs (${inputs.length})`), div("stack",
    candidates.map((other) => toggle(other.props.relation ?? other.name, inputs.includes(other), (on) => {
      spec.edges = spec.edges.filter((edge) => edge.from !== other.id || edge.to !== node.id);
      if (on) spec.edges.push({ from: other.id, to: node.id });
    }))));
}

/** @param {Spec} spec @param {SpecNode} sink */
function leaderField(spec, sink) {
  const others = spec.nodes.filter((node) => node.type === "sink" && node !== sink);
  const given = { after: spec.waitFor?.find((wait) => wait.sink === sink.id)?.after };
  return others.length > 0 && field("Wait for", select(given, "after", [["", "No other sink"], ...others.map((node) => /** @type {[string, string]} */ ([node.id, node.name]))], () => {
    spec.waitFor = (spec.waitFor ?? []).filter((wait) => wait.sink !== sink.id);
    if (given.after) spec.waitFor.push({ sink: sink.id, after: given.after });
  }), "It delivers each change only after that one has.");
}
