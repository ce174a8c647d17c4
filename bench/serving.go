package main

import (
	"bytes"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

// serving gives Millrace and PostgreSQL the same work in turn.
var serving = suite{name: "serving", title: "Serving", parts: []part{
	{"lookup", compareLookups}, {"group", compareGrouping}, {"copy", compareCopying}, {"insert", compareInserts},
}}

// database is a server that is being compared.
type database struct {
	*program.Client
	address    string
	isPostgres bool
}

// compare reports the rates of both, and their ratio. Each has the machine to itself.
func compare(t *trial, what string, target ratio, measure func(*trial, database) rate) {
	t.need(postgres.Programs())
	var ours, theirs rate
	t.attempt(t.name+" on Millrace", func(t *trial) {
		server := t.serve(t.folder())
		ours = measure(t, database{server.Connect(), server.URL(), false})
	})
	t.attempt(t.name+" on PostgreSQL", func(t *trial) {
		address := t.postgres()
		theirs = measure(t, database{program.Connect(t, address), address, true})
	})
	if ours > 0 && theirs > 0 {
		lead := ratio(ours / theirs)
		t.report.row([]string{"measure", "Millrace", "PostgreSQL", "ratio", "target"}, 1,
			what, ours.String(), theirs.String(), judged(lead, lead >= target), "≥ "+target.String())
	}
}

const saleColumns = "(id bigint PRIMARY KEY, shop bigint, amount bigint, note text)"

// loadSales makes the relation sale: an indexed table in PostgreSQL, and a materialized view in Millrace.
func (d database) loadSales(rows count) {
	const values = "n, n * 7919 % 1000, n % 10000, 'sale ' || n"
	if d.isPostgres {
		d.Must("CREATE TABLE sale " + saleColumns)
		fill(d.Client, "sale", values, rows)
		d.Must("VACUUM ANALYZE sale", "CHECKPOINT")
		return
	}
	d.Must("CREATE TABLE entry "+saleColumns, "CREATE MATERIALIZED VIEW sale AS SELECT * FROM entry WHERE amount >= 0")
	fill(d.Client, "entry", values, rows)
}

func compareLookups(t *trial) {
	const clients = 8
	pgbench := findPgbench(t)
	what := fmt.Sprintf("key lookups in %v rows, by %d clients", t.viewRows, clients)
	compare(t, what, 1, func(t *trial, d database) rate {
		d.loadSales(t.viewRows)
		return pgbench.run(t, d, clients, t.viewRows, "SELECT * FROM sale WHERE id = :id")
	})
}

func compareGrouping(t *trial) {
	compare(t, fmt.Sprintf("rows through a GROUP BY of %v", t.viewRows), 2, func(t *trial, d database) rate {
		d.loadSales(t.viewRows)
		return t.viewRows.per(medianOfFive(func() {
			d.Must("SELECT shop, count(*), sum(amount) FROM sale GROUP BY shop")
		}))
	})
}

func compareCopying(t *trial) {
	var text []byte
	for n := range int64(t.copyRows) {
		text = fmt.Appendf(text, "%d\t%d\t%d\tsale %[1]d\n", n, n*7919%1000, n%10000)
	}
	compare(t, fmt.Sprintf("rows through a COPY of %v", t.copyRows), 1, func(t *trial, d database) rate {
		tables := 0
		return t.copyRows.per(medianOfFive(func() {
			tables++
			d.Must(fmt.Sprint("CREATE TABLE sale", tables, saleColumns))
			_, err := d.Conn.PgConn().CopyFrom(t.ctx, bytes.NewReader(text), fmt.Sprint("COPY sale", tables, " FROM STDIN"))
			program.Check(t, err)
		}))
	})
}

func compareInserts(t *trial) {
	const clients = 32
	pgbench := findPgbench(t)
	compare(t, fmt.Sprintf("single-row INSERTs, by %d clients", clients), 0.5, func(t *trial, d database) rate {
		d.Must("CREATE TABLE sale " + saleColumns)
		return pgbench.run(t, d, clients, math.MaxInt64/2, "INSERT INTO sale VALUES (:id, 1, 100, 'sale')")
	})
}

func medianOfFive(work func()) seconds {
	times := make([]seconds, 5)
	for i := range times {
		start := time.Now()
		work()
		times[i] = since(start)
	}
	return percentile(times, 50)
}

// pgbench is the path of that program.
type pgbench string

func findPgbench(t *trial) pgbench {
	return pgbench(t.need(exec.LookPath(filepath.Join(t.need(postgres.Programs()), "pgbench"))))
}

var pgbenchRate = regexp.MustCompile(`tps = ([\d.]+)`)

// run repeats a prepared statement for -duration, with :id a random one of so many.
func (p pgbench) run(t *trial, d database, clients int, ids count, sql string) rate {
	command := exec.CommandContext(t.ctx, string(p), "--no-vacuum", "--protocol=prepared", "--file=-", "--jobs=2",
		fmt.Sprint("--client=", clients), fmt.Sprint("--time=", math.Ceil(t.duration.Seconds())), d.address)
	command.Stdin = strings.NewReader(fmt.Sprintf("\\set id random(1, %d)\n%s;\n", ids, sql))
	output, err := command.CombinedOutput()
	match := pgbenchRate.FindSubmatch(output)
	if err != nil || match == nil {
		t.Fatalf("pgbench: %v\n%s", err, output)
	}
	perSecond, err := strconv.ParseFloat(string(match[1]), 64)
	program.Check(t, err)
	return rate(perSecond)
}
