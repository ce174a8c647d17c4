// Draws a graph that is updated in place, so that what moves goes on moving and focus stays where it is.
/** @import {Child} from "./dom.js" */
import { div, fill, h, svg } from "./dom.js";
import { icon } from "./icons.js";
import { layOut } from "./layout.js";
import { button } from "./parts.js";

/** @typedef {{id: string, kind: string, title: string, content: Child}} GraphNode */
/** @typedef {{from: string, to: string, kind: string}} GraphEdge */

/** @typedef {HTMLElement & {update: (nodes: GraphNode[], edges: GraphEdge[]) => void}} Graph */

const margin = 20;
/** Fitting stops here, since smaller text is not worth seeing all at once. */
const leastLegible = 0.72;

/** A curve that leaves and arrives along the flow. @param {number[]} from @param {number[]} to @param {boolean} [down] */
export function curve([x1, y1], [x2, y2], down) {
  const bend = Math.max(Math.abs(down ? y2 - y1 : x2 - x1) / 2, 14);
  return down ? `C${x1},${y1 + bend} ${x2},${y2 - bend} ${x2},${y2}` : `C${x1 + bend},${y1} ${x2 - bend},${y2} ${x2},${y2}`;
}

/** @param {HTMLElement} viewport @param {HTMLElement} sheet whose style has its size */
export function zoomControls(viewport, sheet) {
  const scale = (/** @type {number} */ to) => (sheet.style.zoom = String(Math.min(Math.max(to, 0.15), 1.6)));
  const fit = (least = 0) => scale(Math.max(least, Math.min(1.1,
    (viewport.offsetWidth - 12) / parseFloat(sheet.style.width), (viewport.offsetHeight - 12) / parseFloat(sheet.style.height))));
  return Object.assign(div("zoom row",
    button(icon("minus"), () => scale(zoomOf(sheet) / 1.25), "quiet", "Zoom out"),
    button(icon("fit"), () => fit(), "quiet", "Show all"),
    button(icon("plus"), () => scale(zoomOf(sheet) * 1.25), "quiet", "Zoom in")), { fit });
}

/** @param {HTMLElement} sheet */
export const zoomOf = (sheet) => Number(sheet.style.zoom || 1);

/** @param {{width: number, height: number}} size of a node @param {(id: string) => void} [choose] */
export function graph({ width, height }, choose) {
  const sheet = div("sheet");
  const viewport = div("viewport", sheet);
  /** @type {HTMLElement[]} */
  let boxes = [];
  /** @type {SVGElement[]} */
  let paths = [];
  let shape = "";
  const zoomer = zoomControls(viewport, sheet);

  /** @param {GraphNode[]} nodes @param {GraphEdge[]} edges @param {boolean} down */
  function draw(nodes, edges, down) {
    const [length, breadth, spacing] = down ? [height, width, 36] : [width, height, choose ? 64 : 28];
    const layout = layOut(nodes.map((node) => node.id), edges, breadth);
    const point = (/** @type {number} */ layer, /** @type {number} */ along, /** @type {number} */ across) => {
      const place = [margin + layer * (length + spacing) + along, margin + across];
      return down ? place.reverse() : place;
    };
    boxes = [...layout.slots].map(([id, slot]) => {
      const [left, top] = point(slot.layer, 0, slot.across - breadth / 2);
      const style = { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` };
      return choose ? h("button", { style, onclick: () => choose(id) }) : h("div", { style });
    });
    paths = layout.routes.map((route) => {
      const exits = route.map((slot) => point(slot.layer, length, slot.across));
      const legs = route.slice(1).map((slot, i) =>
        curve(exits[i], point(slot.layer, 0, slot.across), down) + (i + 2 < route.length ? `L${exits[i + 1]}` : ""));
      return svg("path", { d: `M${exits[0]}${legs.join("")}` });
    });
    const extent = point(layout.layers, margin - spacing, layout.breadth + margin);
    Object.assign(sheet.style, { width: `${extent[0]}px`, height: `${extent[1]}px` });
    fill(sheet, svg("svg", {}, paths), boxes);
    zoomer.fit(leastLegible);
  }

  /** @param {GraphNode[]} nodes @param {GraphEdge[]} edges */
  function update(nodes, edges) {
    const down = viewport.offsetWidth < 560;
    const next = JSON.stringify([nodes.map((node) => node.id), edges.map((edge) => [edge.from, edge.to]), down]);
    const isNew = next !== shape;
    if (isNew) draw(nodes, edges, down);
    shape = next;
    nodes.forEach((node, i) => {
      Object.assign(boxes[i], { className: `node ${node.kind}`, title: node.title });
      fill(boxes[i], node.content);
    });
    edges.forEach((edge, i) => paths[i].setAttribute("class", `edge ${edge.kind}`));
    const start = sheet.querySelector(".selected") ?? boxes[0];
    if (isNew && start) {
      const [box, frame] = [start.getBoundingClientRect(), viewport.getBoundingClientRect()];
      viewport.scrollBy((box.left + box.right - frame.left - frame.right) / 2, (box.top + box.bottom - frame.top - frame.bottom) / 2);
    }
  }

  viewport.addEventListener("pointermove", (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse") viewport.scrollBy(-event.movementX, -event.movementY);
  });
  return Object.assign(div("graph", viewport, zoomer), { update });
}
