// Drawing a pipeline.
/** @import {Report, Spec, SpecNode} from "./pipeline.js" */
import { workOf } from "../api.js";
import { loadManifests } from "../manifests.js";
import { div, fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { button, card, code, heading, tabs } from "../ui/parts.js";
import { debounced, successive } from "../ui/poll.js";
import { board, freePlace, tidy } from "./board.js";
import { openDialog } from "./drafts.js";
import { inspector } from "./inspector.js";
import { analyse, deploy, preview, problemIn, saveDraft, textOf } from "./pipeline.js";

/** `saved` is the text of the spec as it was opened or last saved.
 * @type {ReturnType<typeof workOf<{spec: Spec, name?: string, saved: string}>>} */
const drawing = workOf("canvas");

/** Each type of node, and the types that a new one is put to the right of.
 * @type {Record<string, {follows: string[], props: () => Record<string, unknown>}>} */
const types = {
  source: { follows: [], props: () => ({ connector: "file" }) },
  mapper: { follows: ["source"], props: () => ({}) },
  fusion: { follows: ["source", "mapper"], props: () => ({}) },
  sink: { follows: ["source", "mapper", "fusion"], props: () => ({ connector: "file" }) },
};

const onlyForDeploying = "This check is for deploying. A draft that a job runs once has fewer limits: a plain sink then takes any query.";

/** @param {Spec} spec @param {string} [name] */
function load(spec, name) {
  spec = Object.assign({ nodes: [], edges: [] }, spec);
  spec.nodes.forEach((node) => (node.props ??= {}));
  if (spec.nodes.some((node) => !node.at)) tidy(spec);
  drawing.set({ spec, name, saved: textOf(spec) });
  return { spec, name };
}

/** @param {Spec} spec */
export function handToCanvas(spec) {
  load(spec);
  location.hash = "#/canvas";
}

/** @param {HTMLElement} main @param {AbortSignal} signal */
export async function canvasPage(main, signal) {
  const manifests = await loadManifests();
  let { spec, name } = drawing.get() ?? load({ version: 1, nodes: [], edges: [] });
  /** @type {SpecNode | undefined} */
  let selected;
  /** @type {Report | undefined} */
  let report;
  let tab = "SQL";
  const [form, formTitle, lower, title] = [div("body stack padded"), h("header", { class: "row" }), div("body"), div("grow clip muted numeric")];
  const nextPreview = successive(signal);
  const surface = board({
    choose: (node) => node === selected || choose(node),
    connect: (from, to) => {
      if (!spec.edges.some((edge) => edge.from === from.id && edge.to === to.id)) spec.edges.push({ from: from.id, to: to.id });
      choose(to);
    },
    moved: () => tab === "Spec" && showLower(),
  });
  const check = debounced(signal, async (current) => {
    report = spec.nodes.length > 0 ? await analyse(textOf(spec), current) : undefined;
    surface.update(spec, selected, report);
    if (tab !== "Preview") showLower();
  });

  function changed() {
    surface.update(spec, selected, report);
    fill(title, name ? `Draft ${name}` : "Not saved");
    check();
  }

  /** @param {SpecNode | undefined} node */
  function choose(node) {
    selected = node;
    fill(formTitle, h("h3", { class: "grow" }, node ? node.type[0].toUpperCase() + node.type.slice(1) : "Node"),
      node && [button("Preview", () => chooser.choose("Preview")), button("Remove", () => remove(node), "quiet danger")]);
    fill(form, node ? inspector(manifests, spec, node, report) : h("p", { class: "muted" }, "Select a node to fill in its form."));
    changed();
    if (tab === "Preview") showLower();
  }

  /** @param {string} type */
  function add(type) {
    let number = 1;
    while (spec.nodes.some((node) => node.id === `${type}_${number}` || node.name === `${type}_${number}`)) number++;
    const id = `${type}_${number}`;
    spec.nodes.push({ id, type, name: id, props: types[type].props(), at: freePlace(spec, types[type].follows) });
    choose(spec.nodes.at(-1));
  }

  /** @param {SpecNode} node */
  function remove({ id }) {
    spec.nodes = spec.nodes.filter((node) => node.id !== id);
    spec.edges = spec.edges.filter((edge) => edge.from !== id && edge.to !== id);
    spec.waitFor = spec.waitFor?.filter((wait) => wait.sink !== id && wait.after !== id);
    choose(undefined);
  }

  function showLower() {
    const current = nextPreview();
    const note = (/** @type {string} */ text) => fill(lower, h("p", { class: "muted padded" }, text));
    if (tab === "Spec") fill(lower, div("padded", h("pre", { class: "sql" }, textOf(spec, 2))));
    else if (tab === "Preview" && selected) preview(lower, spec, selected, current);
    else if (tab === "Preview") note("Select a node to see its first rows. Nothing is deployed or sent.");
    else if (!report) note("The statements that the drawing comes to appear here.");
    else fill(lower, div("stack padded", report.errors.map((problem) => problemIn(spec, problem)),
      report.errors.some((problem) => problem.sqlstate === "0A000") && h("small", {}, onlyForDeploying), code(report.sql ?? "")));
  }

  async function open() {
    const opened = await openDialog(textOf(spec) !== drawing.get()?.saved);
    if (!opened) return;
    ({ spec, name } = load(opened.spec, opened.name));
    report = undefined;
    choose(undefined);
  }

  async function save() {
    const savedAs = await saveDraft(spec, name);
    if (savedAs) drawing.set({ spec, name: (name = savedAs), saved: textOf(spec) });
    changed();
  }

  const chooser = tabs(["SQL", "Preview", "Spec"], (chosen) => (tab = chosen) && showLower());
  form.addEventListener("input", changed);
  fill(main,
    heading("Canvas", "Add nodes and connect them. Nothing runs until you deploy.",
      button("Open", open), button("Save as a draft", save), button("Deploy", () => deploy(spec), "primary")),
    div("studio fill",
      card("", [
        ...Object.keys(types).map((type) => button([h("span", { class: `kind row ${type}` }, icon(type)), `Add ${type}`], () => add(type))),
        button("Tidy", () => {
          tidy(spec);
          changed();
        }, "quiet"),
      ], surface),
      card("inspector", null, formTitle, form), card("lower", [chooser, title], lower)));
  choose(undefined);
}
