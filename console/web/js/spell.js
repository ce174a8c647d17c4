// Writing SQL, and dividing it into tokens. A name or a value enters a statement only through here.

/** PostgreSQL's reserved words, and then others that are worth a colour. */
const keywords = new Set(`all analyse analyze and any array as asc asymmetric authorization binary both case cast check
  collate collation column concurrently constraint create cross current_catalog current_date current_role current_schema
  current_time current_timestamp current_user default deferrable desc distinct do else end except false fetch for foreign
  freeze from full grant group having ilike in initially inner intersect into is isnull join lateral leading left like limit
  localtime localtimestamp natural not notnull null offset on only or order outer overlaps placing primary references
  returning right select session_user similar some symmetric system_user table tablesample then to trailing true union
  unique user using variadic verbose when where window with
  alter append asof begin between by cancel close commit connection delete drop emit encode execute exists explain filter
  flush format function if include index insert interval job key language login materialized none nowait over partition
  password pause pipeline replace resume return returns revoke role rollback run schedule schema secret set show sink source
  subscribe truncate update usage values view watermark`.split(/\s+/));

/** @param {string[]} parts */
export function identifier(...parts) {
  const quote = (/** @type {string} */ name) =>
    /^[a-z_][a-z0-9_]*$/.test(name) && !keywords.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
  return parts.map(quote).join(".");
}

/** @param {string} text */
export const literal = (text) => `'${text.replaceAll("'", "''")}'`;

const token = new RegExp([
  /(?<comment>--[^\n]*|\/\*[^]*?(?:\*\/|$))/,
  /(?<string>[eE]'(?:\\[^]|[^'\\]|'')*'?|'(?:[^']|'')*'?|\$(?<tag>[A-Za-z_]\w*|)\$[^]*?(?:\$\k<tag>\$|$))/,
  /(?<number>\d+(?:\.\d*)?(?:[eE][+-]?\d+)?)/,
  /"(?:[^"]|"")*"?|[\p{L}_][\p{L}\d_$]*|\s+|[^]/u,
].map((part) => part.source).join("|"), "gu");

/** @param {string} text @returns {Generator<{text: string, kind: string, start: number}>} */
export function* tokens(text) {
  for (const match of text.matchAll(token)) {
    const kind = ["comment", "string", "number"].find((name) => match.groups?.[name] !== undefined);
    yield { text: match[0], kind: kind ?? (keywords.has(match[0].toLowerCase()) ? "keyword" : ""), start: match.index };
  }
}
