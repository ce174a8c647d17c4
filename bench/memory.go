package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/tests/program"
)

// memory watches what the process holds.
var memory = suite{name: "memory", title: "Memory", parts: []part{
	{"state", stateBeyondMemory}, {"idle", idleServer}, {"query", queryBeyondMemory}, {"windows", boundedState},
}}

// runForState runs a query into a blackhole, straight from the generator, and also returns the size of its state.
func (t *trial) runForState(q query, events count, flags ...string) (_ outcome, state size) {
	const sum = "FLUSH; SELECT sum(stored_bytes) AS state FROM mr_catalog.operators;"
	result := t.run(job{script: unpaced(events) + intoBlackhole(t, q) + sum, flags: flags})
	_, err := fmt.Fscanf(strings.NewReader(result.output), "state\n%d", &state)
	program.Check(t, err)
	return result, state
}

// chosenAmong says so if -queries leaves a part with nothing to run.
func (t *trial) chosenAmong(names ...string) []query {
	queries := t.chosen(named(names...))
	if len(queries) == 0 {
		t.report.leftOut(t.name, fmt.Errorf("it runs only %s", strings.Join(names, ", ")))
	}
	return queries
}

func stateBeyondMemory(t *trial) {
	t.needProc()
	for _, q := range t.chosenAmong("q9", "q18", "q20") {
		t.attempt(t.name+" "+q.name, func(t *trial) {
			result, state := t.runForState(q, t.memoryEvents, t.budgetFlag())
			what := fmt.Sprintf("%s over %v events with a budget of %v", q.name, t.memoryEvents, t.budget)
			atMost(t, what+", peak memory", result.memory, 1e9)
			t.report.figure(q.name+", state", state)
			t.report.figure(q.name+", events", t.memoryEvents.per(result.elapsed))
		})
	}
}

func idleServer(t *trial) {
	t.needProc()
	server, input := t.serve(t.folder()), filepath.Join(t.folder(), "clicks.jsonl")
	program.Check(t, os.WriteFile(input, []byte(strings.Repeat(`{"page": "home"}`+"\n", 1000)), 0o666))
	server.Connect().Must(
		"CREATE SOURCE click (page text) WITH (connector = 'file', path = "+literal(input)+") FORMAT PLAIN ENCODE JSON",
		"CREATE MATERIALIZED VIEW clicks AS SELECT page, count(*) FROM click GROUP BY page")
	t.sleep(t.duration / 2)
	p := process(server.PID())
	before := p.cpu(t)
	t.sleep(t.duration)
	atMost(t, "idle with a file source and a view, resident memory", p.resident(), 100e6)
	atMost(t, "idle, share of a core", percent(100*float64(p.cpu(t)-before)/t.duration.Seconds()), 1)
}

// queryBeyondMemory asks for more distinct values than fit, while another client goes on writing.
func queryBeyondMemory(t *trial) {
	t.needProc()
	server := t.serve(t.folder(), t.budgetFlag())
	shop, greedy := openShop(t, server), server.Connect()
	shop.Must(unpaced(t.memoryEvents))
	peak := t.watchPeak(process(server.PID()).anonymous)
	var failure error
	done := make(chan error)
	go func() {
		failure = greedy.Exec("SELECT count(*) FROM (SELECT DISTINCT url, extra FROM bid) AS different")
		close(done)
	}()
	latencies := shop.sell(breather, done)
	if failure == nil {
		t.report.leftOut(t.name, errors.New("the query fitted; raise -memory-events or lower -memory"))
		return
	}
	code, want := program.SQLState(failure), string(pgerr.OutOfMemory)
	t.report.aimed("a SELECT DISTINCT that cannot fit, SQLSTATE", judged(code, code == want), want)
	atMost(t, "meanwhile, peak memory", peak(), 1e9)
	atMost(t, "meanwhile, p99 of another client's INSERT", percentile(latencies, 99), busyTarget)
}

// boundedState shows that the queries with windows hold no more after more events.
func boundedState(t *trial) {
	t.needProc()
	small, large := t.events.String(), t.largeEvents.String()
	header := []string{"query", "does", "memory, " + small, large, "state, " + small, large}
	for _, q := range t.chosenAmong("q5", "q7", "q8", "q11") {
		t.attempt(t.name+" "+q.name, func(t *trial) {
			few, fewState := t.runForState(q, t.events, "--keep-windows-open")
			many, manyState := t.runForState(q, t.largeEvents, "--keep-windows-open")
			t.report.row(header, 2, q.name, q.does,
				few.memory.String(), many.memory.String(), fewState.String(), manyState.String())
		})
	}
}
