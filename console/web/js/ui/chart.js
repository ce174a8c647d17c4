import { short } from "../format.js";
import { div, h, svg } from "./dom.js";

/** Rounds up to a number that halves well. @param {number} n @param {number} base */
function ceiling(n, base) {
  if (n <= 0) return 0;
  const unit = base ** Math.floor(Math.log(n) / Math.log(base));
  const power = 10 ** Math.floor(Math.log10(n / unit));
  return ([1, 2, 4, 6, 8].find((step) => step * power * unit >= n) ?? 10) * power * unit;
}

/** @param {[x: number, y: number][]} points in order of x
 * @param {{x: (n: number) => string, y?: (n: number) => string, base?: number, least?: number}} axes
 *   `base` is 1024 for bytes, and `least` the lowest top that makes sense. */
export function lineChart(points, { x, y = short, base = 10, least = 0 }) {
  const values = points.map((point) => point[1]);
  const low = -ceiling(-Math.min(0, ...values), base) || 0;
  const high = ceiling(Math.max(least, ...values), base) || (low ? 0 : 2);
  const [first, last] = [points[0][0], points[points.length - 1][0]];
  const across = (/** @type {number} */ n) => (100 * (n - first)) / (last - first || 1);
  const down = (/** @type {number} */ n) => (100 * (high - n)) / (high - low);
  const line = `M${points.map((point) => `${across(point[0])},${down(point[1])}`).join("L")}${first === last ? "H100" : ""}`;
  const readout = h("output", { hidden: true });
  const plot = div("plot", svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("path", { class: "rule", d: "M0,0H100M0,50H100M0,100H100" }),
    svg("path", { class: "area", d: `${line}V${down(0)}H0Z` }),
    svg("path", { class: "line", d: line })), readout);
  plot.addEventListener("pointermove", (event) => {
    const box = plot.getBoundingClientRect();
    const distance = (/** @type {number[]} */ point) => Math.abs(across(point[0]) - (100 * (event.clientX - box.left)) / box.width);
    const nearest = points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    Object.assign(readout, { hidden: false, textContent: `${x(nearest[0])} · ${y(nearest[1])}` });
  });
  plot.addEventListener("pointerleave", () => (readout.hidden = true));
  return h("figure", { class: "chart" },
    div("y", [high, (high + low) / 2, low].map((n) => h("span", {}, y(n)))), plot,
    div("x", [first, last].map((n) => h("span", {}, x(n)))));
}

/** @param {[label: string, value: string][]} bars */
export function barChart(bars) {
  const values = bars.map((bar) => Number(bar[1]));
  const low = Math.min(0, ...values);
  const share = (/** @type {number} */ n) => `${(100 * n) / (Math.max(0, ...values) - low || 1)}%`;
  return h("figure", { class: "bars" }, bars.map(([label, text], i) => [
    div("clip", label),
    div("", h("div", { class: "bar", style: { marginLeft: share(Math.min(values[i], 0) - low), width: share(Math.abs(values[i])) } })),
    div("numeric", text),
  ]));
}
