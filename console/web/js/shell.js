// The frame around the pages, and the way between them.
import { amendSession, problemOf, rows, session, signOut } from "./api.js";
import { canvasPage } from "./develop/canvas.js";
import { editorPage } from "./develop/workbench.js";
import { wizardPage } from "./develop/wizard.js";
import { connectionsPage } from "./govern/connections.js";
import { functionsPage } from "./govern/functions.js";
import { grantsPage } from "./govern/grants.js";
import { rolesPage } from "./govern/roles.js";
import { secretsPage } from "./govern/secrets.js";
import { serverPage } from "./monitor/server.js";
import { systemsPage } from "./monitor/systems.js";
import { flowPage } from "./operate/flow.js";
import { jobsPage } from "./operate/jobs.js";
import { rejectedPage } from "./operate/rejected.js";
import { runsPage } from "./operate/runs.js";
import { brand } from "./sign_in.js";
import { identifier } from "./spell.js";
import { statementDialog } from "./ui/dialog.js";
import { div, fill, h, refill } from "./ui/dom.js";
import { field, input } from "./ui/form.js";
import { icon } from "./ui/icons.js";
import { button, message } from "./ui/parts.js";
import { poll, successive } from "./ui/poll.js";

/** A page fills an element, and works until the signal is aborted.
 * @typedef {(main: HTMLElement, signal: AbortSignal, query: URLSearchParams) => void | Promise<void>} Page */

/** @type {Record<string, [path: string, title: string, icon: string, page: Page][]>} */
const sections = {
  Operate: [
    ["flow", "Dataflow", "flow", flowPage], ["jobs", "Jobs", "job", jobsPage], ["runs", "Runs", "runs", runsPage],
    ["rejected", "Rejected rows", "rejected", rejectedPage],
  ],
  Develop: [
    ["editor", "SQL editor", "editor", editorPage], ["wizard", "Wizard", "wizard", wizardPage],
    ["canvas", "Canvas", "canvas", canvasPage],
  ],
  Govern: [
    ["connections", "Connections", "connection", connectionsPage], ["secrets", "Secrets", "secret", secretsPage],
    ["functions", "Functions", "function", functionsPage], ["roles", "Roles", "role", rolesPage],
    ["grants", "Grants", "grant", grantsPage],
  ],
  Monitor: [["server", "Server", "server", serverPage], ["systems", "Outside systems", "systems", systemsPage]],
};
const pages = Object.values(sections).flat();

/** @param {AbortSignal} life */
export function showShell(life) {
  const nextSignal = successive(life);
  const trouble = h("div", { class: "offline", hidden: true });
  const nav = h("nav", {}, Object.entries(sections).map(([title, entries]) => [
    h("h3", {}, title), ...entries.map(([path, name, symbol]) => h("a", { href: `#/${path}` }, icon(symbol), name)),
  ]));
  const title = brand();
  title.append(button(icon("menu"), () => side.classList.toggle("open"), "quiet", "Menu"));
  const side = h("aside", { class: "side" }, title, div("menu", projectPicker(life, route), nav,
    h("footer", { class: "row" }, div("grow clip", session.user), button(icon("theme"), switchTheme, "quiet", "Light or dark"),
      button(icon("sink"), signOut, "quiet", "Sign out"))));
  let main = h("main");

  async function route() {
    // Links are followed only once the project is known. A page shown before would be replaced under its user's hands.
    addEventListener("hashchange", route, { signal: life });
    const { pathname, searchParams } = new URL(location.hash.slice(1) || "/", location.origin);
    const [path, name, , page] = pages.find((entry) => `/${entry[0]}` === pathname) ?? pages[0];
    nav.querySelectorAll("a").forEach((link) => (link.ariaCurrent = link.hash === `#/${path}` ? "page" : null));
    document.querySelectorAll("dialog").forEach((open) => open.close());
    side.classList.remove("open");
    [document.title, trouble.hidden] = [`${name} · Millrace`, true];
    // Each page gets a new element, so that a late answer to the last one shows nowhere.
    const own = h("main");
    main.replaceWith(own);
    main = own;
    try {
      await page(own, nextSignal(), searchParams);
    } catch (error) {
      fill(own, message(problemOf(error)));
    }
  }

  fill(document.body, div("shell", side, main), trouble);
  addEventListener("trouble", (event) => {
    const problem = /** @type {CustomEvent} */ (event).detail;
    trouble.hidden = !problem;
    fill(trouble, problem && message(problem));
  }, { signal: life });
}

/** A project is a schema. The picker calls `changed` once it knows which, and whenever that is another.
 * @param {AbortSignal} life @param {() => void} changed */
function projectPicker(life, changed) {
  const picker = h("select", { name: "project", onchange: () => (picker.value ? choose(picker.value) : create()) });
  let isKnown = false;
  const refresh = poll(life, 5000, async () => {
    const names = (await rows(`SELECT name FROM mr_catalog.objects
      WHERE kind = 'schema' AND has_schema_privilege(id::oid, 'USAGE') ORDER BY name <> 'public', name`)).map((row) => row.name);
    if (!isKnown) choose(names.includes(session.project) ? session.project : names[0]);
    isKnown = true;
    refill(picker, names, () => [...names.map((name) => h("option", { value: name }, name)), h("option", { value: "" }, "New project…")]);
    picker.value = session.project ?? "";
  });
  /** @param {string | undefined} project */
  function choose(project) {
    amendSession({ project });
    changed();
  }
  async function create() {
    const given = { name: "" };
    picker.value = session.project ?? "";
    const ran = await statementDialog({
      title: "New project", action: "Create", statement: () => `CREATE SCHEMA ${identifier(given.name ?? "")}`,
      content: [field("Name", input(given, "name", { required: true }), "A project is a schema.")],
    });
    if (ran) choose(given.name);
    refresh();
  }
  return field("Project", picker);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (dataset.theme = isDark ? "light" : "dark"));
}
