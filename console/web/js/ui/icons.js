import { svg } from "./dom.js";

/** Strokes on a grid of 20. @type {Record<string, string>} */
const paths = {
  source: "M2 10h10M8.5 6.5 12 10l-3.5 3.5M11 3h4a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2h-4",
  sink: "M8 10h10M14.5 6.5 18 10l-3.5 3.5M9 3H5a2 2 0 0 0-2 2v10a2 2 0 0 0 2 2h4",
  table: "M3 4h14v12H3zM3 8.5h14M8 8.5V16",
  view: "M10 3l7.5 4L10 11 2.5 7zM2.5 12.5l7.5 4 7.5-4",
  mapper: "M3 4h14l-5.5 6.5V16l-3-1.5v-4z",
  fusion: "M2 5h3c4 0 3 5 7 5h6M2 15h3c4 0 3-5 7-5M15 7l3 3-3 3",
  operator: "M10 2.5 17.5 10 10 17.5 2.5 10z",
  flow: "M2 8h4v4H2zM14 3h4v4h-4zM14 13h4v4h-4zM6 10c5 0 3-5 8-5M6 10c5 0 3 5 8 5",
  job: "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM10 6v4l2.5 2",
  runs: "M7 5h10M7 10h10M7 15h10M3 5h.1M3 10h.1M3 15h.1",
  rejected: "M10 3l8 14H2zM10 8.5v3.5M10 14.5v.1",
  editor: "M3 5.5 8 10l-5 4.5M10.5 15H17",
  wizard: "M3 17l9-9M14 2v3M14 9v2M9.5 6h1M17 6h1.5M16.5 3.5l.5-.5M16.5 8.5l.5.5",
  canvas: "M3 3h6v5H3zM11 12h6v5h-6zM6 8v4a2.5 2.5 0 0 0 2.5 2.5H11",
  connection: "M7 2v4M13 2v4M5 6h10v3a5 5 0 0 1-10 0zM10 14v4",
  secret: "M4 9h12v8H4zM6.5 9V6.5a3.5 3.5 0 0 1 7 0V9",
  function: "M14.5 3.5c-5-2-3.5 6-4.5 10-.6 3-2.5 3.8-4.5 3M6.5 8.5h7.5",
  role: "M10 3a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 10 3zM3.5 17c.5-6 12.5-6 13 0",
  grant: "M10 2.5l6.5 2.5v4.5c0 4-3 6.5-6.5 8-3.5-1.5-6.5-4-6.5-8V5zM7.5 10l2 2 3-4",
  server: "M2 10h3.5L8 4l4 12 2.5-6H18",
  systems: "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM2.5 10h15M10 2.5c-4 4-4 11 0 15 4-4 4-11 0-15",
  theme: "M16.5 12A7 7 0 0 1 8 3.5 7 7 0 1 0 16.5 12z",
  menu: "M3 5h14M3 10h14M3 15h14",
  plus: "M10 4v12M4 10h12",
  minus: "M4 10h12",
  close: "M5 5l10 10M15 5 5 15",
  fit: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
  play: "M6 4l10 6-10 6z",
};

/** @param {string} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: paths[name] }));

/** Returns the icon and the colour class of a kind of object. @param {string} kind */
export const familyOf = (kind) => ({ "materialized view": "view", pipeline: "canvas" })[kind] ?? kind;
