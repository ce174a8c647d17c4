/** @import {Row} from "../api.js" */

/** Rates are taken over this many readings, which steadies them. */
const span = 4;

/** Returns a function that is given each reading of some rows of counters, and returns a function for the rate of one.
 * @returns {(rows: Row[]) => (id: unknown, counter: string) => number} */
export function rateMeter() {
  /** @type {{at: number, byID: Map<unknown, Row>}[]} */
  const readings = [];
  return (rows) => {
    const latest = { at: performance.now(), byID: new Map(rows.map((row) => [row.id, row])) };
    if (readings.push(latest) > span) readings.shift();
    return (id, counter) => {
      const first = readings.find((reading) => reading.byID.has(id)) ?? latest;
      const growth = latest.byID.get(id)?.[counter] - first.byID.get(id)?.[counter];
      // A counter goes back when the server restarts.
      return growth > 0 ? (1000 * growth) / (latest.at - first.at) : 0;
    };
  };
}
