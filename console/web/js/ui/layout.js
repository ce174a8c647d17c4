// Lays out a graph without cycles in layers, after Sugiyama. Positions are along the flow and across it, so that the
// same serves left to right and top to bottom.

/** @typedef {{from: string, to: string}} Link */
/** A node, or a place where a long link crosses a layer.
 * @typedef {{layer: number, across: number, breadth: number, before: Slot[], after: Slot[]}} Slot */

const gap = 14;
const sweeps = 8;

/** @param {string[]} ids @param {Link[]} links @param {number} breadth of a node
 * @returns {{slots: Map<string, Slot>, routes: Slot[][], layers: number, breadth: number}} with a route for each link */
export function layOut(ids, links, breadth) {
  /** @type {Map<string, Slot>} */
  const slots = new Map(ids.map((id) => [id, { layer: 0, across: 0, breadth, before: [], after: [] }]));
  const ends = links.map((link) => /** @type {Slot[]} */ ([slots.get(link.from), slots.get(link.to)]));
  assignLayers([...slots.values()], ends);
  const routes = ends.map(([from, to]) => route(from, to));
  let offset = 0;
  for (const members of components([...slots.values()])) offset = arrange(members, offset) + 2 * gap;
  const layers = Math.max(0, ...[...slots.values()].map((slot) => slot.layer + 1));
  return { slots, routes, layers, breadth: Math.max(offset - 2 * gap, 0) };
}

/** @param {Slot[]} slots @param {Slot[][]} ends */
function assignLayers(slots, ends) {
  // The bound on the passes is for a drawing that has a cycle.
  for (let pass = 0, moved = true; moved && pass < slots.length; pass++) {
    moved = false;
    for (const [from, to] of ends) {
      if (to.layer <= from.layer && from.layer < slots.length) [to.layer, moved] = [from.layer + 1, true];
    }
  }
}

/** @param {Slot} from @param {Slot} to */
function route(from, to) {
  const path = [from];
  for (let layer = from.layer + 1; layer < to.layer; layer++) path.push({ layer, across: 0, breadth: 0, before: [], after: [] });
  path.push(to);
  for (let i = 1; i < path.length; i++) {
    path[i - 1].after.push(path[i]);
    path[i].before.push(path[i - 1]);
  }
  return path;
}

/** @param {Slot[]} slots @returns {Slot[][]} the largest first */
function components(slots) {
  const unseen = new Set(slots);
  const all = [];
  for (const start of unseen) {
    const members = new Set([start]);
    for (const slot of members) {
      unseen.delete(slot);
      [...slot.before, ...slot.after].forEach((other) => members.add(other));
    }
    all.push([...members]);
  }
  return all.sort((a, b) => b.length - a.length);
}

/** Moves each slot towards the mean of its neighbours, down the layers and back. Returns where the component ends.
 * @param {Slot[]} members @param {number} offset */
function arrange(members, offset) {
  const layers = [...Map.groupBy(members, (slot) => slot.layer)].sort(([a], [b]) => a - b).map(([, layer]) => layer);
  layers.forEach((layer) => pack(layer, () => 0));
  for (let sweep = 0; sweep < sweeps; sweep++) {
    const side = sweep % 2 ? "after" : "before";
    for (const layer of side === "before" ? layers : layers.toReversed()) {
      pack(layer, (slot) => (slot[side].length ? slot[side].reduce((sum, other) => sum + other.across, 0) / slot[side].length : slot.across));
    }
  }
  const shift = offset - Math.min(...members.map((slot) => slot.across - slot.breadth / 2));
  return Math.max(...members.map((slot) => (slot.across += shift) + slot.breadth / 2));
}

/** Puts a layer's slots as near as they can be to where they want to be: those that would overlap move as one block.
 * @param {Slot[]} layer @param {(slot: Slot) => number} wish */
function pack(layer, wish) {
  const wishes = layer.map((slot) => ({ slot, at: wish(slot) })).sort((a, b) => a.at - b.at || a.slot.across - b.slot.across);
  /** @type {{sum: number, members: {slot: Slot, least: number}[]}[]} */
  const blocks = [];
  const mean = (/** @type {typeof blocks[0]} */ block) => block.sum / block.members.length;
  let edge = 0;
  for (const { slot, at } of wishes) {
    const least = edge + slot.breadth / 2;
    edge += slot.breadth + gap;
    let block = { sum: at - least, members: [{ slot, least }] };
    for (let last = blocks.at(-1); last && mean(last) > mean(block); last = blocks.at(-1)) {
      block = { sum: last.sum + block.sum, members: [...last.members, ...block.members] };
      blocks.pop();
    }
    blocks.push(block);
  }
  for (const block of blocks) block.members.forEach(({ slot, least }) => (slot.across = mean(block) + least));
}
