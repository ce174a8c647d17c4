// The surface of the canvas, on which nodes are dragged and connected.
/** @import {Report, Spec, SpecNode} from "./pipeline.js" */
import { classes, div, fill, h, svg } from "../ui/dom.js";
import { curve, zoomControls, zoomOf } from "../ui/graph.js";
import { icon } from "../ui/icons.js";
import { layOut } from "../ui/layout.js";
import { badge, empty, shortened } from "../ui/parts.js";

const [width, height, margin, spacing] = [168, 56, 24, 56];

/** Gives every node a place, by its layer. @param {Spec} spec */
export function tidy(spec) {
  const ids = new Set(spec.nodes.map((node) => node.id));
  const { slots } = layOut([...ids], spec.edges.filter((edge) => ids.has(edge.from) && ids.has(edge.to)), height);
  for (const node of spec.nodes) {
    const { layer = 0, across = 0 } = slots.get(node.id) ?? {};
    node.at = { x: margin + layer * (width + spacing), y: Math.round(margin + across - height / 2) };
  }
}

/** Returns the first free place to the right of the nodes of some types. @param {Spec} spec @param {string[]} types */
export function freePlace(spec, types) {
  const rights = spec.nodes.filter((node) => types.includes(node.type)).map((node) => placeOf(node).x + width + spacing);
  const at = { x: Math.max(margin + Math.sign(types.length) * (width + spacing), ...rights), y: margin };
  const overlaps = (/** @type {SpecNode} */ node) => Math.abs(placeOf(node).x - at.x) < width && Math.abs(placeOf(node).y - at.y) < height + 12;
  while (spec.nodes.some(overlaps)) at.y += margin;
  return at;
}

/** @param {SpecNode} node */
const placeOf = (node) => node.at ?? { x: 0, y: 0 };
/** @param {SpecNode} node */
const exitOf = (node) => [placeOf(node).x + width, placeOf(node).y + height / 2];
/** @param {SpecNode} node */
const entryOf = (node) => [placeOf(node).x, placeOf(node).y + height / 2];

/** Follows the pointer until it is released.
 * @param {(event: PointerEvent) => void} move @param {(event: PointerEvent) => void} drop */
function drag(move, drop) {
  const life = new AbortController();
  addEventListener("pointermove", move, { signal: life.signal });
  for (const name of /** @type {const} */ (["pointerup", "pointercancel"])) {
    addEventListener(name, (event) => {
      life.abort();
      drop(event);
    }, { signal: life.signal });
  }
}

/** @param {{choose: (node: SpecNode) => void, connect: (from: SpecNode, to: SpecNode) => void, moved: () => void}} on */
export function board(on) {
  const [wires, sheet, hint] = [svg("svg"), div("sheet"), div("")];
  /** @type {Map<SpecNode, HTMLElement>} */
  const boxes = new Map();
  /** @type {Spec} */
  let spec;

  function place() {
    const byID = new Map(spec.nodes.map((node) => [node.id, node]));
    const wire = (/** @type {string} */ fromID, /** @type {string} */ toID, /** @type {string} */ kind) => {
      const [from, to] = [byID.get(fromID), byID.get(toID)];
      return from && to && svg("path", { class: kind, d: `M${exitOf(from)}${curve(exitOf(from), entryOf(to))}m-7,-5l6,5l-6,5` });
    };
    fill(wires, spec.edges.map((edge) => wire(edge.from, edge.to, "edge")), spec.waitFor?.map((wait) => wire(wait.after, wait.sink, "edge waits")));
    boxes.forEach((box, node) => Object.assign(box.style, { left: `${placeOf(node).x}px`, top: `${placeOf(node).y}px` }));
    const reach = (/** @type {"x" | "y"} */ axis) => Math.max(0, ...spec.nodes.map((node) => placeOf(node)[axis])) + margin;
    Object.assign(sheet.style, { width: `${reach("x") + width}px`, height: `${reach("y") + height}px` });
  }

  /** @param {SpecNode} node @param {PointerEvent} start */
  function move(node, start) {
    const { x, y } = placeOf(node);
    on.choose(node);
    drag((event) => {
      const shifted = (/** @type {number} */ from, /** @type {number} */ by) => Math.max(Math.round(from + by / zoomOf(sheet)), 0);
      node.at = { x: shifted(x, event.clientX - start.clientX), y: shifted(y, event.clientY - start.clientY) };
      place();
    }, on.moved);
  }

  /** @param {SpecNode} from */
  function connect(from) {
    const loose = wires.appendChild(svg("path", { class: "edge moving" }));
    drag((event) => {
      const origin = sheet.getBoundingClientRect();
      const pointer = [event.clientX - origin.left, event.clientY - origin.top].map((length) => length / zoomOf(sheet));
      loose.setAttribute("d", `M${exitOf(from)}${curve(exitOf(from), pointer)}`);
    }, (event) => {
      loose.remove();
      const under = document.elementFromPoint(event.clientX, event.clientY);
      const [to] = [...boxes].find(([, box]) => box.contains(under)) ?? [];
      if (to && to !== from) on.connect(from, to);
    });
  }

  /** @param {SpecNode} node */
  function boxOf(node) {
    const port = node.type !== "sink" && h("span", { class: "port", title: "Drag to the node that reads this one" });
    return h("button", {
      style: { width: `${width}px`, height: `${height}px` }, onclick: () => on.choose(node),
      onpointerdown: (/** @type {PointerEvent} */ event) => (event.target === port ? connect(node) : move(node, event)),
    }, div(""), div("facts"), port);
  }

  /** @param {Spec} next @param {SpecNode | undefined} selected @param {Report | undefined} report */
  function update(next, selected, report) {
    spec = next;
    if (spec.nodes.length !== boxes.size || spec.nodes.some((node) => !boxes.has(node))) {
      boxes.clear();
      spec.nodes.forEach((node) => boxes.set(node, boxOf(node)));
      fill(sheet, wires, [...boxes.values()]);
    }
    boxes.forEach((box, node) => {
      const isWrong = report?.errors.some((problem) => problem.node === node.id);
      const change = report?.nodes.find((each) => each.id === node.id)?.change;
      box.className = classes("node", node.type, node === selected && "selected", isWrong && "bad");
      fill(box.children[0], icon(node.type), h("strong", {}, shortened(node.props.relation ?? node.name ?? "")));
      fill(box.children[1], h("span", { class: "clip" }, node.props.connector ?? (node.props.table ? "table" : node.type)),
        isWrong ? badge("to mend", "bad") : change && badge(change));
    });
    fill(hint, spec.nodes.length === 0 && empty("canvas", "Start with a source", "Add nodes from the bar above. Drag from the dot of one node to another to connect them."));
    place();
  }
  const viewport = div("viewport", sheet);
  return Object.assign(div("graph canvas", viewport, hint, zoomControls(viewport, sheet)), { update });
}
