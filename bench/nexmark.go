package main

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/tests/program"
)

// Each file has a comment that says what its query does, then any statements that it needs, and last the query.
//
//go:embed queries/*.sql
var queryFiles embed.FS

// query is one of Nexmark's.
type query struct{ name, does, setup, text string }

var nexmarkQueries = func() (all []query) {
	for n := 0; ; n++ {
		name := fmt.Sprint("q", n)
		file, err := queryFiles.ReadFile("queries/" + name + ".sql")
		if err != nil {
			return all
		}
		comment, sql, _ := strings.Cut(string(file), "\n")
		last := strings.LastIndexByte(sql, ';') + 1
		all = append(all, query{name, strings.TrimPrefix(comment, "-- "), sql[:last], sql[last:]})
	}
}()

func findQueries(names []string) (found []query, _ error) {
	for _, name := range names {
		i := slices.IndexFunc(nexmarkQueries, func(q query) bool { return q.name == name })
		if i < 0 {
			return nil, fmt.Errorf("the queries are q0 to q%d", len(nexmarkQueries)-1)
		}
		found = append(found, nexmarkQueries[i])
	}
	return found, nil
}

// named returns queries that exist.
func named(names ...string) []query {
	found, _ := findQueries(names)
	return found
}

// chosen returns those of some queries that -queries lets through.
func (s *settings) chosen(queries []query) []query {
	return slices.DeleteFunc(slices.Clone(queries), func(q query) bool {
		return s.queries != nil && !slices.Contains(s.queries, q)
	})
}

// updating lists the queries whose rows can change.
var updating = named("q4", "q6", "q9", "q15", "q16", "q17", "q18", "q19")

// output returns the statements that send a query's result somewhere.
type output func(*trial, query) string

// intoBlackhole discards the result, unless writing it is the query's whole point.
func intoBlackhole(t *trial, q query) string {
	if q.name == "q10" {
		return intoFiles(t, q)
	}
	return fmt.Sprintf("%s CREATE SINK %s AS %s WITH (connector = 'blackhole');\n", q.setup, q.name, q.text)
}

func intoView(_ *trial, q query) string {
	return fmt.Sprintf("%s CREATE MATERIALIZED VIEW %s AS %s;\n", q.setup, q.name, q.text)
}

func intoFiles(t *trial, q query) string {
	format := "PLAIN"
	if slices.Contains(updating, q) {
		format = "DEBEZIUM"
	}
	return fmt.Sprintf("%s CREATE SINK %s AS %s WITH (connector = 'file', path = %s) FORMAT %s ENCODE JSON;\n",
		q.setup, q.name, q.text, literal(t.folder()), format)
}

// stream is one of Nexmark's tables. The parity of its dealer says which of two files a row goes to.
type stream struct{ name, columns, dealer string }

var streams = []stream{
	{"person", `id bigint, name text, email_address text, credit_card text, city text, state text,
		date_time timestamp, extra text`, "id"},
	{"auction", `id bigint, item_name text, description text, initial_bid bigint, reserve bigint,
		date_time timestamp, expires timestamp, seller bigint, category bigint, extra text`, "id"},
	{"bid", `auction bigint, bidder bigint, price bigint, channel text, url text,
		date_time timestamp, extra text`, "price"},
}

// sources returns the statements that define the three streams.
func sources(connector func(stream) string) string {
	var sql strings.Builder
	for _, s := range streams {
		fmt.Fprintf(&sql, "CREATE SOURCE %s (%s, WATERMARK FOR date_time AS date_time - INTERVAL '4 seconds') %s;\n",
			s.name, s.columns, connector(s))
	}
	return sql.String()
}

// generated returns sources that make their events up, with further options of the connector.
func generated(options string) string {
	return sources(func(s stream) string {
		return fmt.Sprintf("WITH (connector = 'nexmark', nexmark.table.type = '%s', %s)", s.name, options)
	})
}

// unpaced returns sources of so many events, which are all there at once.
func unpaced(events count) string {
	return generated(fmt.Sprintf("nexmark.min.event.gap.in.ns = 0, nexmark.event.num = %d", events))
}

// fromFiles returns sources that read so many events from JSON Lines, which are written on first use.
func (t *trial) fromFiles(events count) string {
	folder := filepath.Join(t.cache, fmt.Sprintf("nexmark-%d", events))
	if sized, _ := os.ReadFile(folder + sizeSuffix); string(sized) != fmt.Sprint(bytesIn(folder)) {
		t.writeEvents(folder, events)
	}
	return sources(func(s stream) string {
		return fmt.Sprintf("WITH (connector = 'file', path = %s) FORMAT PLAIN ENCODE JSON",
			literal(filepath.Join(folder, s.name)))
	})
}

// sizeSuffix names the file beside a folder of events that has its size, so that one which has lost some is not timed.
const sizeSuffix = ".size"

func bytesIn(folder string) (total int64) {
	files, _ := filepath.Glob(filepath.Join(folder, "*", "*.jsonl")) // the pattern is sound
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			total += info.Size()
		}
	}
	return total
}

// writeEvents makes a folder with two files for each stream.
func (t *trial) writeEvents(folder string, events count) {
	t.report.announce("writing " + folder)
	program.Check(t, os.RemoveAll(folder))
	program.Check(t, os.MkdirAll(folder, 0o777))
	script := unpaced(events)
	for _, s := range streams {
		for half := range 2 {
			script += fmt.Sprintf(`CREATE SINK %[1]s%[2]d AS SELECT * FROM %[1]s WHERE %[3]s %% 2 = %[2]d
				WITH (connector = 'file', path = %[4]s, max_file_size = '1PB') FORMAT PLAIN ENCODE JSON;`,
				s.name, half, s.dealer, literal(filepath.Join(folder, s.name)))
		}
	}
	t.run(job{script: script, flags: []string{"--workers=1"}}) // one worker keeps the rows in order
	program.Check(t, os.WriteFile(folder+sizeSuffix, fmt.Append(nil, bytesIn(folder)), 0o666))
}
