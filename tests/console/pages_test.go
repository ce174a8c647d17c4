package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// start returns a tab on a new server, a client of that, and a folder for files.
func start(t *testing.T) (*tab, *program.Client, string) {
	server := program.Serve(t, t.TempDir())
	return openTab(t, server.HTTP()), server.Connect(), t.TempDir()
}

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	program.Check(t, program.AppendFile(path, []byte(text)))
}

func awaitFile(t *testing.T, pattern, want string) {
	t.Helper()
	var got []byte
	for deadline := time.Now().Add(program.Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if got, _ = os.ReadFile(path); strings.Contains(string(got), want) {
				return
			}
		}
	}
	t.Fatalf("%s has %q, without %q", pattern, got, want)
}

func TestEditorBuildsAPipeline(t *testing.T) {
	b, db, dir := start(t)
	b.see(".empty", "Nothing flows here yet")
	b.visit("SQL editor")
	b.enter(".editor textarea", "SELECT 'né😀', nonsense FROM pg_class")
	b.see(".editor mark", "nonsense")
	b.see(".problems", `Line 1: column "nonsense" does not exist`)

	b.runSQL(fmt.Sprintf(`CREATE TABLE sale (shop text, amount int);
CREATE MATERIALIZED VIEW takings AS SELECT shop, sum(amount) FROM sale GROUP BY shop;
CREATE SINK feed FROM takings WITH (connector = 'file', path = '%s') FORMAT UPSERT ENCODE JSON;`, dir))
	b.see(".results", "CREATE SINK")
	b.click(".browser summary", "takings")
	b.see("button", "Follow")
	b.runSQL("CREATE VIEW unrelated AS SELECT 1")
	b.see(".browser summary", "unrelated")
	b.press("Follow")
	b.see(".results", "live")
	db.Must("INSERT INTO sale VALUES ('north', 3), ('north', 4), ('south', 1)")
	b.seeRow("north", "7")
	db.Must("DELETE FROM sale WHERE amount = 3")
	b.seeRow("north", "4")
	b.press("Chart")
	b.see(".bars", "south")
	awaitFile(t, dir+"/*.jsonl", `"sum":4`)

	b.visit("Dataflow")
	b.click(".node", "takings")
	b.seeRow("south", "1")
	b.press("Operators")
	b.see(".node.operator", "Aggregate")
	b.click(".node", "feed")
	b.see(".flow-detail h2", "feed")
	b.press("Pause")
	b.see(".node .badge", "paused")
	b.press("Resume")
	db.Await("SELECT state FROM mr_catalog.sinks", "running")
}

func TestBrowserForgetsTheColumnsOfADroppedTable(t *testing.T) {
	b, db, _ := start(t)
	db.Must("CREATE TABLE sale (shop text)")
	b.visit("SQL editor")
	b.click(".browser summary", "sale")
	b.see(".browser .columns", "shop")
	b.runSQL("DROP TABLE sale; CREATE TABLE sale (till text)")
	await[bool](b, `() => !document.querySelector(".browser").textContent.includes("shop") || null`)
	b.click(".browser summary", "sale")
	b.see(".browser .columns", "till")
}

func TestLiveRunsAWriteOnce(t *testing.T) {
	b, db, _ := start(t)
	db.Must("CREATE TABLE t (x serial)")
	b.visit("SQL editor")
	b.click("label.check", "Live")
	b.runSQL("INSERT INTO t DEFAULT VALUES RETURNING x")
	b.see(".results", "it ran only once")
	b.seeRow("1")
	db.Expect("SELECT count(*) FROM t", "1")
}

func TestWizardBuildsAPipeline(t *testing.T) {
	b, db, dir := start(t)
	appendTo(t, dir+"/in.csv", "page;ms\n/home;120\n/cart;30\n")
	b.visit("Wizard")
	b.enter("[name=path]", dir+"/in.csv")
	b.press("Next")
	b.seeRow("/home", "120")
	b.see(".wizard .sql", "ms bigint")
	b.press("Next")
	b.enter("[name=where]", "ms > 100")
	b.press("Preview")
	await[bool](b, `() => document.querySelectorAll(".result tbody tr").length === 1 || null`)
	db.Expect("SELECT count(*) FROM mr_catalog.flow", "0")
	b.press("Next")
	b.enter("[name=path]", dir+"/out")
	b.press("Deploy")
	b.confirm()

	b.seeRow("/home", "120")
	appendTo(t, dir+"/in.csv", "/late;500\n/bad;x\n")
	b.seeRow("/late", "500")
	awaitFile(t, dir+"/out/*.jsonl", `{"page":"/late","ms":500}`)
	b.visit("Rejected rows")
	b.see("td", "/bad;x")
	b.visit("Wizard")
	b.see(".wizard .sql", "events_2")
}

func TestCanvasBuildsAPipeline(t *testing.T) {
	b, db, dir := start(t)
	db.Must("CREATE TABLE shop (id int PRIMARY KEY, town text)", "INSERT INTO shop VALUES (1, 'Leeds')")
	appendTo(t, dir+"/in.jsonl", `{"shop": 1, "amount": 5}`+"\n")
	b.visit("Canvas")
	b.press("Add source")
	b.enter("[name=name]", "sale")
	b.enter("[name=path]", dir+"/in.jsonl")
	b.press("Infer from the data")
	b.see(".lower .sql", "amount bigint")
	b.press("Add source")
	b.choose("connector", "(existing)")
	b.press("Add fusion")
	b.enter("[name=name]", "placed")
	b.connect("sale", "placed")
	b.see(".lower .message", "placed:")
	b.connect("shop", "placed")
	b.enter("[name=on]", "sale.shop = shop.id")
	b.click(".inspector button", "Preview")
	b.seeRow("1", "5", "1", "Leeds")
	b.press("Add sink")
	b.connect("placed", "sink_1")
	b.enter("[name=path]", dir+"/out")
	b.choose("envelope", "debezium")

	b.press("Save as a draft")
	b.enter("[name=name]", "sales")
	b.confirm()
	db.Expect("SELECT name, json_array_length(spec->'nodes') FROM mr_catalog.pipelines", "sales|4")
	db.Expect("SELECT name FROM mr_catalog.flow", "shop")
	b.press("Deploy")
	b.confirm()
	appendTo(t, dir+"/in.jsonl", `{"shop": 1, "amount": 8}`+"\n")
	b.seeRow("1", "8", "1", "Leeds")
	awaitFile(t, dir+"/out/*.jsonl", `"amount":8`)

	b.visit("Canvas")
	b.press("Open")
	b.press("What is deployed")
	b.see(".lower", "Not saved")
	b.press("Deploy")
	b.see(".toasts", "already deployed")
}

func TestScheduledJobRuns(t *testing.T) {
	b, db, _ := start(t)
	db.Must("CREATE TABLE tick (at timestamptz)")
	b.visit("Jobs")
	b.press("New job")
	b.enter("[name=name]", "ticker")
	b.enter("[name=schedule]", "@every 1s")
	b.enter("[name=statement]", "INSERT INTO tick VALUES (now())")
	b.confirm()
	b.see("td .badge", "succeeded")
	b.press("Pause")
	b.see("td .badge", "paused")
	b.visit("Runs")
	b.see("td", "its schedule")
	b.press("Log")
	b.see("pre", "INSERT 0 1")
	b.press("Close")

	db.Must("CREATE JOB slow AS SELECT pg_sleep(600)", "RUN JOB slow NOWAIT")
	b.press("Cancel")
	b.see("td .badge", "cancelled")
}

func TestRoleNeedsItsGrant(t *testing.T) {
	b, db, _ := start(t)
	db.Must("CREATE TABLE salary (amount int)", "INSERT INTO salary VALUES (12345)")
	b.visit("Roles")
	b.press("New role")
	b.enter("[name=name]", "clerk")
	b.enter("[name=password]", "it's é")
	b.confirm()
	b.visit("SQL editor")
	b.enter(".editor textarea", "CREATE SECRET pin AS 'hunter2'")
	b.click("[title='Sign out']", "")
	b.signIn("clerk", "wrong")
	b.see(".message", "password authentication failed")
	b.signIn("clerk", "it's é")
	b.visit("SQL editor")
	await[bool](b, `() => document.querySelector(".editor textarea")?.value === "" || null`)
	b.runSQL("SELECT * FROM salary")
	b.see(".results .message", "permission denied for table salary")

	b.click("[title='Sign out']", "")
	b.signIn("millrace", "any")
	b.visit("Grants")
	b.click("button.primary", "Grant")
	b.choose("object", "table salary")
	b.confirm()
	b.click("[title='Sign out']", "")
	b.signIn("clerk", "it's é")
	b.visit("Dataflow")
	b.seeRow("12345")
}

// TestPageAwaitsItsProject has a link followed before a slow server has listed the projects, or answered the session
// that came before.
func TestPageAwaitsItsProject(t *testing.T) {
	b, _, _ := start(t)
	b.see("h1", "Dataflow")
	await[bool](b, `() => {
		const prompt = fetch, held = new Promise(resolve => window.release = resolve);
		window.fetch = (url, request) => {
			if (!String(url).includes("/sql")) return prompt(url, request);
			window.isHolding = true;
			return held.then(() => prompt(url, request));
		};
		addEventListener("hashchange", () => window.isFollowed = true);
		return true;
	}`)
	await[bool](b, `() => window.isHolding`)
	b.click("[title='Sign out']", "")
	b.signIn("millrace", "any")
	b.click("nav a", "Roles")
	if shown := await[string](b, `() => window.isFollowed && document.querySelector("main").textContent`); shown != "" {
		t.Errorf("a page is shown with no project: %s", shown)
	}
	await[bool](b, `() => (release(), true)`)
	b.see("h1", "Roles")
	b.see("td", "millrace")
}

func TestSecretsAndConnections(t *testing.T) {
	b, db, dir := start(t)
	b.visit("Secrets")
	b.press("New secret")
	b.enter("[name=name]", "pin")
	b.enter("[name=value]", "hunter2")
	b.see(".sql", "********")
	b.confirm()
	b.see("td", "pin")

	b.visit("Connections")
	b.press("New connection")
	b.enter("[name=name]", "inbox")
	b.choose("type", "file")
	b.enter("[name=root]", dir)
	b.confirm()
	b.press("Test")
	b.see(".toasts", "inbox answers")
	program.Check(t, os.Remove(dir))
	b.press("Test")
	b.see(".toasts", "there is no folder")
	db.Expect("SELECT kind, name FROM mr_catalog.objects WHERE kind <> 'schema'", "secret|pin", "connection|inbox")
	b.visit("Outside systems")
	b.see(".card h2", "inbox")
	b.visit("Server")
	b.see(".card:has(.chart)", "Commit time")
}

func TestNamesStayText(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)>"
	b, db, _ := start(t)
	for _, statement := range []string{
		`CREATE TABLE "%s" ("%s" text, n int)`, `INSERT INTO "%s" VALUES ('%s', 0)`, `CREATE ROLE "%s"`,
		`CREATE MATERIALIZED VIEW "v%s" WITH (on_error = 'skip') AS SELECT *, 1 / n AS broken FROM "%s"`,
		`GRANT SELECT ON "%s" TO "%s"`, `CREATE JOB "%s" AS SELECT '%s'`, `RUN JOB "%s"`, `CREATE SECRET "%s" AS 'x'`,
		`CREATE FUNCTION "%s"() RETURNS int LANGUAGE sql AS 'SELECT 1'`,
	} {
		db.Must(strings.ReplaceAll(statement, "%s", markup))
	}
	expectText := func(selector string) {
		t.Helper()
		b.see(selector, markup)
		if images := await[int](b, `() => document.querySelectorAll("main img, dialog img").length`); images != 0 {
			t.Errorf("%d images were made of a name in %s", images, selector)
		}
	}
	b.click(".node.table", markup)
	b.seeRow(markup, "0")
	expectText(".result th")
	b.press("Definition")
	expectText(".sql")
	for _, page := range []string{"Jobs", "Runs", "Rejected rows", "Secrets", "Functions", "Roles", "Grants"} {
		b.visit(page)
		expectText("td")
	}
	b.visit("SQL editor")
	b.click(".browser summary:has(.table)", markup)
	b.press("Select")
	expectText(".editor pre")
	expectText(".result td")
	b.visit("Canvas")
	b.press("Open")
	b.press("What is deployed")
	expectText(".node")
}

func TestDemoMoves(t *testing.T) {
	var guide strings.Builder
	demo := program.Command(t, "demo", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	demo.Stdout = &guide
	server := program.LaunchCommand(t, demo).Ready()
	b := openTab(t, server.HTTP())
	b.see(".node", "bet")
	b.see(".flow-detail h2", "worst_races")
	b.see(".result td.changed", "")
	await[bool](b, `() => document.querySelectorAll(".edge.moving").length === 4 || null`)
	server.Terminate()
	if !strings.Contains(guide.String(), server.HTTP()) {
		t.Errorf("the demo did not print %s:\n%s", server.HTTP(), &guide)
	}
	b.see(".offline", "The server does not answer")
}
