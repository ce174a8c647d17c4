// The SQL editor's page.
/** @import {Problem} from "../api.js" */
import { problemOf, Refusal, sql, workOf } from "../api.js";
import { duration } from "../format.js";
import { tokens } from "../spell.js";
import { div, fill, h } from "../ui/dom.js";
import { toggle } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { button, card, heading, message } from "../ui/parts.js";
import { debounced, successive } from "../ui/poll.js";
import { objectBrowser } from "./browser.js";
import { editor, offsetOf } from "./editor.js";
import { analyse } from "./pipeline.js";
import { follow, resultsPanel, rowLimit } from "./results.js";

/** @type {ReturnType<typeof workOf<string>>} */
const written = workOf("editor");

const wouldWrite = "25006";

/** @param {string} text @returns {string | undefined} the relation, if the text is just a SUBSCRIBE to one */
function subscribed(text) {
  const bare = [...tokens(text)].map((token) => (token.kind === "comment" ? " " : token.text)).join("");
  return /^\s*subscribe\s+(?:to\s+)?((?:"[^"]*"|[^\s";])+)[\s;]*$/i.exec(bare)?.[1];
}

/** @type {import("../shell.js").Page} */
export function editorPage(main, signal) {
  const [results, problems, nextRun] = [resultsPanel(), div("problems stack"), successive(signal)];
  let isLive = false;
  const check = debounced(signal, async (current) => showProblems((await analyse(text.area.value, current)).errors));
  const text = editor(written.get() ?? "", () => {
    written.set(text.area.value);
    check();
  });
  const browser = objectBrowser(signal, (statement) => {
    text.add(statement);
    run();
  });
  const stop = button("Stop", () => {
    nextRun();
    stop.hidden = true;
  }, "danger");
  stop.hidden = true;

  /** @param {Problem[]} found @param {number} [from] is where the text that they are about starts */
  function showProblems(found, from = 0) {
    const { value } = text.area;
    const placed = found.map((problem) => ({ problem, offset: from + offsetOf(value.slice(from), problem.position ?? 1) }));
    text.mark(placed.map(({ offset }) => offset));
    fill(problems, placed.map(({ problem, offset }) =>
      message({ ...problem, message: `Line ${value.slice(0, offset).split("\n").length}: ${problem.message}` })));
  }

  /** @param {string} script @param {AbortSignal} current */
  async function execute(script, current) {
    const relation = subscribed(script);
    if (relation) return follow(relation, current, (result, epoch) => results.show(result, `live, at epoch ${epoch}`, true));
    let began = performance.now();
    const elapsed = () => duration((performance.now() - began) / 1000);
    const options = { text: true, limit: rowLimit, signal: current };
    const first = await sql(script, { autocommit: true, ...options });
    results.show(first, elapsed());
    while (isLive && first.columns && !first.earlier && !current.aborted) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      began = performance.now();
      try {
        const answer = await sql(`SET TRANSACTION READ ONLY;${script}`, options);
        results.show({ ...answer, earlier: [] }, `${elapsed()} · live`, true);
      } catch (error) {
        if (problemOf(error).sqlstate !== wouldWrite) throw error;
        return results.show(first, "it writes, so it ran only once");
      }
    }
  }

  async function run() {
    const { value, selectionStart, selectionEnd } = text.area;
    const [from, to] = selectionStart === selectionEnd ? [0, value.length] : [selectionStart, selectionEnd];
    const current = nextRun();
    stop.hidden = false;
    try {
      await execute(value.slice(from, to), current);
    } catch (error) {
      if (current.aborted) return;
      const problem = problemOf(error);
      results.show({ tag: "", ...(error instanceof Refusal && error.answer), error: problem }, "");
      if (problem.position && value === text.area.value) showProblems([problem], from);
    }
    if (!current.aborted) stop.hidden = true;
    browser.refresh();
  }

  text.area.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  });
  fill(main, heading("SQL editor", "Each statement commits by itself, unless it is between BEGIN and COMMIT."), div("workbench fill",
    browser.element,
    card("", [
      button([icon("play"), "Run"], () => void run(), "primary"), stop,
      toggle("Live", false, (on) => (isLive = on)), div("grow"), h("small", {}, "Ctrl+Enter runs the selection, or all"),
    ], div("body", text.element), problems),
    results.element));
  text.area.focus();
  check();
}
