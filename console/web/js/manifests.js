// Forms for the options of connectors and encodings, made from the manifests that the server validates them by.
/** @import {Row} from "./api.js" */
import { rows, session } from "./api.js";
import { editSecret } from "./govern/secrets.js";
import { identifier } from "./spell.js";
import { div, h } from "./ui/dom.js";
import { field, input, list, select, touch } from "./ui/form.js";
import { button } from "./ui/parts.js";

/** @typedef {Awaited<ReturnType<typeof loadManifests>>} Manifests */

export async function loadManifests() {
  const [connectors, encodings, options, found] = await Promise.all([
    rows("SELECT * FROM mr_catalog.connectors ORDER BY name"), rows("SELECT * FROM mr_catalog.encodings"),
    rows("SELECT * FROM mr_catalog.options ORDER BY position"),
    rows("SELECT * FROM mr_catalog.objects ORDER BY schema <> $1, schema, name", session.project),
  ]);
  /** @type {Row[]} */
  const objects = found.map((o) => ({ ...o, reference: o.schema === session.project ? identifier(o.name) : o.identity }));
  return {
    connectors, encodings,
    /** @param {string} owner @param {string} use */
    optionsOf: (owner, use) => options.filter((option) => option.owner === owner && option.used_by === use),
    /** @param {string[]} kinds */
    objectsOf: (...kinds) => objects.filter((o) => kinds.includes(o.kind)),
  };
}

/** Shows the options that are required, prominent or given, and folds the others away.
 * @param {Manifests} manifests @param {Row[]} options @param {Row} values */
export function optionFields(manifests, options, values, more = "More options") {
  const named = options.filter((option) => !option.name.includes("*"));
  const { true: shown = [], false: folded = [] } =
    Object.groupBy(named, (option) => (option.required || option.prominent || option.name in values ? "true" : "false"));
  const fields = (/** @type {Row[]} */ some) => some.length > 0 && div("fields", some.map((option) => optionField(manifests, option, values)));
  const isOther = (/** @type {string} */ name) => !named.some((option) => option.name === name);
  const patterns = options.filter((option) => !named.includes(option));
  const others = (patterns.length > 0 || Object.keys(values).some(isOther)) && otherOptions(patterns, values, isOther);
  return [fields(shown), (folded.length > 0 || others) &&
    h("details", { open: Object.keys(values).some(isOther) }, h("summary", {}, more), div("stack", fields(folded), others))];
}

/** @param {Manifests} manifests @param {Row} option @param {Row} values */
function optionField(manifests, option, values) {
  const { name, default_value: usual } = option;
  const control = option.secret || values[name]?.secret ? secretPicker(manifests, values, name) :
    option.choices?.length ? select(values, name, [["", usual ? `${usual} (default)` : ""], ...option.choices]) :
    input(values, name, { placeholder: usual, required: option.required });
  return field(option.required ? `${name} *` : name, control, option.description);
}

/** A password goes into a secret of its own, so that no draft or statement on the screen holds it.
 * @param {Manifests} manifests @param {Row} values @param {string} name */
function secretPicker(manifests, values, name) {
  const holder = { [name]: values[name]?.secret };
  const store = () => (holder[name] ? (values[name] = { secret: holder[name] }) : delete values[name]);
  const picker = select(holder, name, [["", "No secret"], ...manifests.objectsOf("secret").map((secret) => secret.reference)], store);
  return div("line-up", picker, button("New", async () => {
    const created = await editSecret();
    if (!created) return;
    picker.append(h("option", {}, identifier(created)));
    picker.value = identifier(created);
    touch(picker);
  }));
}

/** Edits the options whose names hold a column's, such as fields.id.min.
 * @param {Row[]} patterns @param {Row} values @param {(name: string) => boolean} isOther */
function otherOptions(patterns, values, isOther) {
  /** @type {{pairs?: Row[]}} */
  const holder = { pairs: Object.keys(values).filter(isOther).map((name) => ({ name, value: values[name] })) };
  function store() {
    Object.keys(values).filter(isOther).forEach((name) => delete values[name]);
    holder.pairs?.forEach(({ name, value }) => name && isOther(name) && (values[name] = value ?? ""));
  }
  const spelt = (/** @type {Row} */ option) => option.name.replace("*", "COLUMN");
  return h("div", { class: "stack", oninput: store },
    div("", patterns.map((option) => div("", h("small", {}, h("code", {}, spelt(option)), ` ${option.description.replaceAll("`", "")}`)))),
    list(holder, "pairs", "option", (pair) => [
      input(pair, "name", { placeholder: patterns[0] && spelt(patterns[0]), "aria-label": "Option" }),
      input(pair, "value", { placeholder: "value", "aria-label": "Value" }),
    ]));
}
