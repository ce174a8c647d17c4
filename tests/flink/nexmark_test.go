package flink

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

var chosen = flag.String("nexmark", "q4 q5 q11 q18", "the queries to run, or all")

// q6 has a window function, and q13 a lookup join.
const allQueries = "q0 q1 q2 q3 q4 q5 q7 q8 q9 q10 q11 q12 q14 q15 q16 q17 q18 q19 q20 q21 q22"

// stream is one of Nexmark's tables, and the lines of it that are yet to be written.
type stream struct {
	name, columns string
	lines         []string
}

// TestNexmark feeds the queries through growing files, while first a TaskManager is killed and then Millrace.
func TestNexmark(t *testing.T) {
	const rounds = 6
	r, folder := newRig(t), t.TempDir()
	streams := []*stream{
		{name: "person", columns: `id bigint, name text, email_address text, credit_card text, city text, state text,
			date_time timestamp, extra text`},
		{name: "auction", columns: `id bigint, item_name text, description text, initial_bid bigint, reserve bigint,
			date_time timestamp, expires timestamp, seller bigint, category bigint, extra text`},
		{name: "bid", columns: "auction bigint, bidder bigint, price bigint, channel text, url text, date_time timestamp, extra text"},
	}
	for _, s := range streams {
		s.generate(r)
		s.write(t, folder, rounds)
		r.Must(fmt.Sprintf(`CREATE SOURCE %s (%s, WATERMARK FOR date_time AS date_time - INTERVAL '4 seconds')
			WITH (connector = 'file', path = '%s/%[1]s*.jsonl') FORMAT PLAIN ENCODE JSON`, s.name, s.columns, folder))
	}
	names := strings.Fields(strings.Replace(*chosen, "all", allQueries, 1))
	for _, name := range names {
		query, err := os.ReadFile("../../bench/queries/" + name + ".sql")
		program.Check(t, err)
		r.twin(name, "", string(query))
	}
	for left := rounds - 1; left > 0; left-- {
		for _, s := range streams {
			s.write(t, folder, left)
		}
		time.Sleep(time.Duration(200+rand.IntN(600)) * time.Millisecond)
		switch left {
		case 4:
			r.cluster.restart(t, 1)
		case 3, 1:
			r.server.Kill()
			r.serve()
		default:
			r.Must("FLUSH")
		}
	}
	r.Must("FLUSH")
	for _, name := range names {
		r.agree(name)
	}
	r.Expect("SELECT * FROM mr_catalog.rejected_counts")
	// Flink got over the one, and Millrace found its jobs again after the other.
	if !slices.ContainsFunc(r.cluster.liveJobs(t), r.cluster.hasRestarted) {
		t.Error("no job had a task on the TaskManager that was killed")
	}
	r.Expect("SELECT DISTINCT epoch FROM mr_catalog.deployments", "1")
	r.dropAll()
}

// generate spreads the times out, so that few events fill many windows.
func (s *stream) generate(r *rig) {
	r.Must(fmt.Sprintf(`CREATE SOURCE made (%s) WITH (connector = 'nexmark', nexmark.table.type = '%s',
		nexmark.event.num = 30000)`, s.columns, s.name))
	spread := func(column string) string {
		return fmt.Sprintf("'%[1]s', '2025-01-01'::timestamp + (%[1]s - '2025-01-01') * 40", column)
	}
	// No two rows get one time, nor two bids on an auction one price, since SQL leaves it open which of those a top-N keeps.
	changes := spread("date_time") + " + row_number() OVER (PARTITION BY date_time) * INTERVAL '1 ms'"
	switch s.name {
	case "auction":
		changes += ", " + spread("expires")
	case "bid":
		changes += ", 'price', price + row_number() OVER (PARTITION BY auction ORDER BY price, date_time, extra)"
	}
	var err error
	s.lines, err = r.Query("SELECT to_jsonb(made) || jsonb_build_object(" + changes + ") FROM made ORDER BY date_time")
	program.Check(r.t, err)
	r.Must("DROP SOURCE made")
}

// write deals one of so many parts of the remaining lines to two files.
func (s *stream) write(t *testing.T, folder string, parts int) {
	var halves [2][]byte
	count := len(s.lines) / parts
	for i, line := range s.lines[:count] {
		halves[i%2] = append(append(halves[i%2], line...), '\n')
	}
	s.lines = s.lines[count:]
	for i, half := range halves {
		program.Check(t, program.AppendFile(filepath.Join(folder, fmt.Sprint(s.name, i, ".jsonl")), half))
	}
}
