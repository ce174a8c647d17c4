// From one source, through one mapping, to one destination.
/** @import {Manifests} from "../manifests.js" */
/** @import {Report, Spec, SpecNode} from "./pipeline.js" */
import { workOf } from "../api.js";
import { loadManifests } from "../manifests.js";
import { div, fill, h } from "../ui/dom.js";
import { field, input, toggle, touch } from "../ui/form.js";
import { button, card, code, heading, tabs, toast } from "../ui/parts.js";
import { debounced, successive } from "../ui/poll.js";
import { handToCanvas } from "./canvas.js";
import { columnsForm, connectorForm } from "./connector_forms.js";
import { analyse, deploy, preview, problemIn, saveDraft, textOf } from "./pipeline.js";
import { queryForm } from "./query_form.js";

/** @typedef {{nodes: SpecNode[], delivers: boolean}} Answers */

/** @type {ReturnType<typeof workOf<Answers>>} */
const unfinished = workOf("wizard");

/** Suggests names that nothing has, since deploying would change what did. @param {Manifests} manifests @returns {Answers} */
function blank(manifests) {
  const taken = manifests.objectsOf("source", "table", "materialized view", "view", "sink").map((o) => o.reference);
  const names = (/** @type {string} */ suffix) => [`events${suffix}`, `result${suffix}`, sinkOf(`result${suffix}`)];
  let [source, mapper, sink] = names("");
  for (let n = 2; [source, mapper, sink].some((name) => taken.includes(name)); n++) [source, mapper, sink] = names(`_${n}`);
  return {
    delivers: true,
    nodes: [
      { id: "source", type: "source", name: source, props: { connector: "file" } },
      { id: "mapping", type: "mapper", name: mapper, props: {} },
      { id: "destination", type: "sink", name: sink, props: { connector: "file" } },
    ],
  };
}

/** @param {string} mapper */
const sinkOf = (mapper) => `${mapper}_out`;

/** @param {HTMLElement} main @param {AbortSignal} signal */
export async function wizardPage(main, signal) {
  const manifests = await loadManifests();
  const state = unfinished.get() ?? blank(manifests);
  unfinished.set(state);
  const [source, mapper, sink] = state.nodes;
  const [form, buttons, script, sample] = [div("body stack padded"), h("footer", { class: "row" }), div("body stack padded"), div("body")];
  const [problems, nextPreview] = [div("problems stack"), successive(signal)];
  /** @type {Report | undefined} */
  let report;
  let [step, mapperName] = [0, mapper.name];

  /** @param {number} [count] of nodes @returns {Spec} */
  function spec(count = 3) {
    const nodes = state.nodes.slice(0, Math.min(count, state.delivers ? 3 : 2));
    return { version: 1, nodes, edges: nodes.slice(1).map((node, i) => ({ from: nodes[i].id, to: node.id })) };
  }
  const name = (/** @type {SpecNode} */ node) => div("fields", field("Name", input(node, "name")));
  const steps = [
    { title: "Source", nodes: 1, form: () => [name(source), connectorForm(manifests, source)] },
    { title: "Columns", nodes: 1, form: () => [columnsForm(source, sample, true)] },
    { title: "Mapping", nodes: 2, form: () => [name(mapper), queryForm(mapper, [source], (node) => report?.nodes.find((n) => n.id === node.id)?.fields)] },
    {
      title: "Destination", nodes: 3, form: () => [
        toggle("Send the changes somewhere, besides keeping the result", state.delivers, (on) => {
          state.delivers = on;
          render();
          touch(form);
        }),
        ...(state.delivers ? [name(sink), connectorForm(manifests, sink)] : []),
      ],
    },
  ];

  const check = debounced(signal, async (current) => {
    const partial = spec(steps[step].nodes);
    report = await analyse(textOf(partial), current);
    // Until the columns have had their turn, a lack of them is no error, and nor is a dependent that a later step declares.
    const early = [...(step === 0 ? ["42P16"] : []), ...(step + 1 < steps.length ? ["2BP01"] : [])];
    const errors = report.errors.filter((problem) => !early.includes(problem.sqlstate ?? ""));
    const isBlank = step === 0 && !source.props.relation && Object.keys(source.props.options ?? {}).length === 0;
    fill(script, code(report.sql ?? ""));
    fill(problems, !isBlank && errors.map((problem) => problemIn(partial, problem)));
  });
  const showPreview = () => preview(sample, spec(), spec(steps[step].nodes).nodes.at(-1) ?? source, nextPreview());

  async function finish() {
    if (await deploy(spec())) unfinished.set(undefined);
  }

  function render() {
    const go = (/** @type {number} */ by) => () => chooser.choose(steps[step + by].title);
    nextPreview();
    fill(sample, h("p", { class: "muted padded" }, "Preview shows the first rows of this step. It deploys nothing, and sends nothing."));
    fill(form, steps[step].form());
    fill(buttons, step > 0 && button("Back", go(-1)), div("grow"),
      step + 1 < steps.length ? button("Next", go(1), "primary") : button("Deploy", finish, "primary"));
    check();
  }
  const chooser = tabs(steps.map((each) => each.title), (title) => {
    step = steps.findIndex((each) => each.title === title);
    render();
  });
  chooser.classList.add("steps");
  form.addEventListener("input", () => {
    if (sink.name === sinkOf(mapperName)) sink.name = sinkOf(mapper.name ?? "");
    mapperName = mapper.name ?? "";
    check();
  });
  fill(main,
    heading("Wizard", "From a source, through a mapping, to a destination.",
      button("Save as a draft", async () => (await saveDraft(spec())) && toast({ message: "The canvas lists it." }, "good")),
      button("Open in the canvas", () => handToCanvas(structuredClone(spec())))),
    div("wizard fill", card("", [chooser], form, problems, buttons), div("stack",
      card("", [h("h3", {}, "SQL")], script),
      card("sample", [h("h3", { class: "grow" }, "Rows"), button("Preview", showPreview)], sample))));
}
