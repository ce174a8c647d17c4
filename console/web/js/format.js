// Numbers and times, as people read them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} n */
export const short = (n) => compact.format(n);

/** @param {number | null} n */
export const count = (n) => n?.toLocaleString("en") ?? "";

/** @param {number} n @param {string} noun */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @param {number} n */
export function bytes(n) {
  const power = n < 1 ? 0 : Math.min(Math.floor(Math.log2(n) / 10), 4);
  const scaled = n / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds > 0 && seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
  return `${Math.floor(seconds / 86400)} d ${Math.floor((seconds % 86400) / 3600)} h`;
}

/** @param {string} from @param {string} to */
export const secondsBetween = (from, to) => (Date.parse(to) - Date.parse(from)) / 1000;

/** Gives the browser's local time, and the date too unless it is today.
 * @param {string | number | null} when */
export function moment(when) {
  const date = new Date(when ?? NaN);
  if (Number.isNaN(date.getTime())) return when === null ? "" : String(when);
  const text = date.toLocaleString("sv"); // Swedish has ISO's order.
  return date.toDateString() === new Date().toDateString() ? text.slice(-8) : text;
}
