/** @import {Child} from "./dom.js" */
import { problemOf, sql } from "../api.js";
import { div, fill, h } from "./dom.js";
import { button, code, message, toast } from "./parts.js";

/** @param {string} title @param {Child[]} content */
export function dialog(title, ...content) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() },
    div("stack", h("h2", {}, title), ...content));
  document.body.append(element);
  element.showModal();
  return element;
}

/** @param {string} title @param {Child[]} content */
export function show(title, ...content) {
  const element = dialog(title, ...content, h("footer", { class: "row" }, button("Close", () => element.close())));
}

/** Asks for what a statement needs, shows it as it takes shape, and runs it as one transaction.
 * @param {{title: string, action: string, danger?: boolean, content?: Child[],
 *   statement: (conceal: (secret: string) => string) => string}} about
 * @returns {Promise<boolean>} whether it ran */
export function statementDialog({ title, action, danger, content = [], statement }) {
  const shown = div("");
  const outcome = div("stack");
  const render = () => fill(shown, code(statement(() => "********")));
  const submit = h("button", { class: danger ? "primary danger" : "primary" }, action);
  const running = new AbortController();
  /** @param {Event} event */
  async function run(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      const { notices = [] } = await sql(statement((secret) => secret), { signal: running.signal });
      notices.forEach((notice) => toast(notice));
      element.close("ran");
    } catch (error) {
      fill(outcome, message(problemOf(error)));
      outcome.scrollIntoView({ block: "nearest" });
    }
    submit.disabled = false;
  }
  const element = dialog(title, h("form", { class: "stack", oninput: render, onsubmit: run },
    ...content, shown, outcome, h("footer", { class: "row" }, button("Cancel", () => element.close()), submit)));
  render();
  return new Promise((resolve) => element.addEventListener("close", () => {
    running.abort();
    resolve(element.returnValue === "ran");
  }));
}

/** @param {string} kind @param {string} name @param {string} identity */
export const confirmDrop = (kind, name, identity) => statementDialog({
  title: `Drop ${kind} ${name}?`, action: "Drop", danger: true, statement: () => `DROP ${kind.toUpperCase()} ${identity}`,
});

/** Runs a statement that needs no asking, and says which it was. @param {string} statement */
export async function perform(statement) {
  const { notices = [] } = await sql(statement);
  toast({ message: statement }, "good");
  notices.forEach((notice) => toast(notice));
}

/** @param {string} kind @param {string} identity */
export async function definitionOf(kind, identity) {
  const { rows = [] } = await sql(`SHOW CREATE ${kind.toUpperCase()} ${identity}`);
  return code(`${rows[0][1]};`);
}
