package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// throughput runs the Nexmark queries over files. Its parts are columns of one table, so that the runs which are
// compared come close together in time. That of the blackhole is always there.
var throughput = suite{
	name: "throughput", title: "Throughput", run: measureThroughput,
	parts: []part{
		{name: "blackhole"}, {name: "view"}, {name: "file"}, {name: "large"}, {name: "cores"}, {name: "large-cores"},
	},
}

// column is a figure for each query.
type column struct {
	part, heading string
	// measure is given the query's run into a blackhole.
	measure func(t *trial, q query, base outcome) float64
	format  func(float64) string
}

func throughputColumns(t *trial) []column {
	return []column{
		{
			"blackhole", "blackhole, events/s",
			func(_ *trial, _ query, base outcome) float64 { return float64(t.events.per(base.elapsed)) }, figures,
		},
		{
			"blackhole", "peak memory", func(_ *trial, _ query, base outcome) float64 { return float64(base.memory) },
			func(x float64) string { return size(x).String() },
		},
		{"view", "view, events/s", rateInto(intoView), figures},
		{"file", "file sink, events/s", rateInto(intoFiles), figures},
		{
			"large", fmt.Sprintf("rate at %v events, target ≥ 60%%", t.largeEvents), keptRate,
			func(x float64) string { return judged(percent(x), x >= 60) },
		},
		coresColumn("cores", t.events),
		coresColumn("large-cores", t.largeEvents),
	}
}

func measureThroughput(t *trial, chosen []part) {
	columns := slices.DeleteFunc(throughputColumns(t), func(c column) bool {
		return c.part != "blackhole" && !slices.ContainsFunc(chosen, func(p part) bool { return p.name == c.part })
	})
	pins := func(c column) bool { return strings.HasSuffix(c.part, "cores") }
	if _, err := exec.LookPath("taskset"); err != nil && slices.ContainsFunc(columns, pins) {
		columns = slices.DeleteFunc(columns, pins)
		defer t.report.leftOut("throughput/cores", err)
	}
	header := []string{"query", "does"}
	for _, c := range columns {
		header = append(header, c.heading)
	}
	t.fromFiles(t.events)
	t.report.paragraph("Nexmark over %v events of JSON Lines, with %d workers.", t.events, t.workers)
	measured := make([][]float64, len(columns))
	for _, q := range t.chosen(nexmarkQueries) {
		t.report.announce("throughput " + q.name)
		t.attempt("throughput "+q.name, func(t *trial) {
			base, cells := t.runQuery(q, t.events, intoBlackhole, job{}), make([]string, len(columns))
			for i, c := range columns {
				t.attempt("throughput/"+c.part+" "+q.name, func(t *trial) {
					x := c.measure(t, q, base)
					measured[i], cells[i] = append(measured[i], x), c.format(x)
				})
			}
			t.report.row(header, 2, append([]string{q.name, q.does}, cells...)...)
		})
	}
	means := make([]string, len(columns))
	for i, c := range columns {
		if len(measured[i]) == len(t.chosen(nexmarkQueries)) {
			means[i] = c.format(geometricMean(measured[i]))
		}
	}
	t.report.row(header, 2, append([]string{"geometric mean", ""}, means...)...)
}

// runQuery returns the median run of a query over files.
func (t *trial) runQuery(q query, events count, into output, j job) outcome {
	runs := make([]outcome, t.runs)
	for i := range runs {
		j.script = t.fromFiles(events) + into(t, q)
		runs[i] = t.run(j)
	}
	slices.SortFunc(runs, func(a, b outcome) int { return cmp.Compare(a.elapsed, b.elapsed) })
	return runs[len(runs)/2]
}

func rateInto(into output) func(*trial, query, outcome) float64 {
	return func(t *trial, q query, _ outcome) float64 {
		return float64(t.events.per(t.runQuery(q, t.events, into, job{}).elapsed))
	}
}

// keptRate returns the percentage of its rate that a query keeps over the large input.
func keptRate(t *trial, q query, base outcome) float64 {
	large := t.runQuery(q, t.largeEvents, intoBlackhole, job{})
	return float64(100 * t.largeEvents.per(large.elapsed) / t.events.per(base.elapsed))
}

// coresColumn compares two workers pinned to two cores with one pinned to one.
func coresColumn(part string, events count) column {
	speedup := func(t *trial, q query, _ outcome) float64 {
		pinned := func(workers int, cores string) seconds {
			j := job{launcher: []string{"taskset", "-c", cores}, flags: []string{"--workers", strconv.Itoa(workers)}}
			return t.runQuery(q, events, intoBlackhole, j).elapsed
		}
		return float64(pinned(1, "0") / pinned(2, "0,1"))
	}
	return column{
		part, fmt.Sprintf("two cores over one at %v, target ≥ 1.6×", events), speedup,
		func(x float64) string { return judged(ratio(x), x >= 1.6) },
	}
}
