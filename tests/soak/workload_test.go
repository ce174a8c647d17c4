package soak

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-db/millrace/tests/program"
)

const (
	views    = 50
	accounts = 20_000
	// A client connects again after so many jobs.
	jobsPerConnection = 40
)

// queries are those of the views, each with a place for a number. The first few read only tables.
var queries = []string{
	"SELECT branch AS k, sum(balance)::bigint AS v FROM account WHERE id %% 50 <> %d GROUP BY branch",
	"SELECT id AS k, balance AS v FROM account WHERE id > %d ORDER BY balance DESC, id LIMIT 20",
	"SELECT region AS k, max(balance) AS v FROM account a JOIN branch b ON b.id = a.branch WHERE a.id %% 10 = %d %% 10 GROUP BY 1",
	"SELECT account %% 100 AS k, count(*) AS v FROM click WHERE account > %d GROUP BY 1",
	"SELECT account %% 10 AS k, count(*) AS v FROM click WHERE account > %d AND at > now() - INTERVAL '20 seconds' GROUP BY 1",
}

const tableQueries = 3

func queryOf(view, number int) string { return fmt.Sprintf(queries[view%len(queries)], number) }

type workload struct {
	t           *testing.T
	url, output string
	// numbers has that of each view's query.
	numbers [views]int
}

func (w *workload) define(c *program.Client) {
	c.Must(fmt.Sprintf(`CREATE TABLE account (id bigint PRIMARY KEY, branch bigint, balance bigint, note text);
		CREATE TABLE branch (id bigint PRIMARY KEY, region bigint);
		CREATE TABLE click (account bigint, at timestamptz, WATERMARK FOR at AS at - INTERVAL '1 minute') APPEND ONLY
			WITH (retention = '30 seconds');
		INSERT INTO account SELECT i, i %% 200, 1000, md5(i::text) FROM generate_series(1, %d) i;
		INSERT INTO branch SELECT i, i %% 7 FROM generate_series(0, 199) i;
		CREATE SOURCE tick (n bigint, at timestamptz AS proctime(), WATERMARK FOR at AS at)
			WITH (connector = 'datagen', fields.n.min = 0, fields.n.max = 99, datagen.rows.per.second = 2000);
		CREATE MATERIALIZED VIEW ticks WITH (retention = '30 seconds') AS
			SELECT window_start, n, count(*) FROM TUMBLE(tick, at, INTERVAL '1 second') GROUP BY 1, 2`, accounts))
	for view := range views {
		w.numbers[view] = view
		c.Must(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d WITH (retain_history = '20 seconds') AS %s", view, queryOf(view, view)))
	}
}

// job is what a client does, again and again, with about so long between.
type job struct {
	do    func(*program.Client, *rand.Rand) error
	every time.Duration
}

func (w *workload) clients() []job {
	return slices.Concat(
		slices.Repeat([]job{{transfer, time.Second}}, 30),
		slices.Repeat([]job{{click, time.Second}}, 10),
		slices.Repeat([]job{{read, 200 * time.Millisecond}}, 43),
		slices.Repeat([]job{{subscribe, time.Second}}, 10),
		slices.Repeat([]job{{scribble, 2 * time.Second}}, 3),
		[]job{{rewrite, time.Second}, {w.replace, 2 * time.Second}, {w.churn, time.Second}, {w.churn, time.Second}},
	)
}

func (w *workload) repeat(ctx context.Context, random *rand.Rand, j job, done *atomic.Int64) error {
	for ctx.Err() == nil {
		conn, err := pgx.Connect(w.t.Context(), w.url)
		if err != nil {
			return err
		}
		for i := 0; i < jobsPerConnection && err == nil && ctx.Err() == nil; i++ {
			// Transactions may meet each other, or a change of definitions.
			if err = j.do(&program.Client{T: w.t, Conn: conn}, random); slices.Contains([]string{"40001", "40P01"}, program.SQLState(err)) {
				_, err = conn.Exec(w.t.Context(), "ROLLBACK")
			}
			done.Add(1)
			pause(ctx, time.Duration(random.Int64N(int64(2*j.every))))
		}
		if err = cmp.Or(err, conn.Close(w.t.Context())); err != nil {
			return err
		}
	}
	return nil
}

func transfer(c *program.Client, random *rand.Rand) error {
	const move = "UPDATE account SET balance = balance + %d WHERE id = %d"
	amount := random.IntN(100)
	return c.Exec("BEGIN", fmt.Sprintf(move, amount, 1+random.IntN(accounts)), fmt.Sprintf(move, -amount, 1+random.IntN(accounts)), "COMMIT")
}

func click(c *program.Client, random *rand.Rand) error {
	return c.Exec(fmt.Sprintf("INSERT INTO click SELECT %d + i, now() FROM generate_series(1, 20) i", random.IntN(accounts)))
}

// rewrite makes garbage for merges and the janitor.
func rewrite(c *program.Client, random *rand.Rand) error {
	return c.Exec(fmt.Sprintf(`UPDATE account SET note = (SELECT string_agg(md5(i || ' ' || id || ' %d'), '') FROM generate_series(1, 8) i)
		WHERE id %% 10 = %d`, random.Int(), random.IntN(10)))
}

func read(c *program.Client, random *rand.Rand) error {
	if random.IntN(100) == 0 {
		return c.Verify("SELECT sum(balance) FROM account", fmt.Sprint(1000*accounts))
	}
	_, err := c.Query(fmt.Sprintf("SELECT * FROM v%d WHERE k < %d", random.IntN(views), random.IntN(10_000)))
	return err
}

func subscribe(c *program.Client, random *rand.Rand) error {
	const fetch = "FETCH 100 c WITH (timeout = '200ms')"
	return c.Exec("BEGIN", fmt.Sprint("DECLARE c CURSOR FOR SUBSCRIBE v", random.IntN(views)), fetch, fetch, fetch, "COMMIT")
}

func scribble(c *program.Client, random *rand.Rand) error {
	name := fmt.Sprint("scratch", random.Uint32())
	return c.Exec(fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT * FROM account WHERE id < 100", name))
}

func (w *workload) replace(c *program.Client, random *rand.Rand) error {
	view, number := random.IntN(views/len(queries))*len(queries)+random.IntN(tableQueries), random.IntN(50)
	err := c.Exec(fmt.Sprintf("CREATE OR REPLACE MATERIALIZED VIEW v%d WITH (retain_history = '20 seconds') AS %s", view, queryOf(view, number)))
	if err == nil {
		w.numbers[view] = number
	}
	return err
}

// churn makes a schema with an object of each kind, and drops it.
func (w *workload) churn(c *program.Client, random *rand.Rand) error {
	schema := fmt.Sprint("s", random.Uint32())
	folder := filepath.Join(w.output, schema)
	err := c.Exec(fmt.Sprintf(`CREATE SCHEMA %[1]s; CREATE TYPE %[1]s.mood AS ENUM ('up', 'down');
		CREATE TABLE %[1]s.t (id serial PRIMARY KEY, mood %[1]s.mood); INSERT INTO %[1]s.t (mood) VALUES ('up');
		CREATE SOURCE %[1]s.s (n bigint) WITH (connector = 'datagen', datagen.rows = 1000, datagen.rows.per.second = 100000);
		CREATE MATERIALIZED VIEW %[1]s.m AS SELECT n %% 10 AS k, count(*) FROM %[1]s.s GROUP BY 1;
		CREATE MATERIALIZED VIEW %[1]s.v AS %[2]s; CREATE INDEX ON %[1]s.v (v);
		CREATE SINK %[1]s.k FROM %[1]s.v WITH (connector = 'file', path = '%[3]s') FORMAT DEBEZIUM ENCODE JSON`,
		schema, queryOf(random.IntN(len(queries)), 1), folder))
	if err == nil {
		time.Sleep(300 * time.Millisecond)
		err = c.Exec("DROP SCHEMA " + schema + " CASCADE")
	}
	_ = os.RemoveAll(folder) // the sink may still be letting go
	return err
}

func (w *workload) verify(c *program.Client) {
	c.Expect("SELECT sum(balance) FROM account", fmt.Sprint(1000*accounts))
	c.Expect("SELECT DISTINCT state FROM mr_catalog.views", "running")
	for view, number := range w.numbers {
		if view%len(queries) < tableQueries {
			program.Check(w.t, c.VerifySame(fmt.Sprint("v", view), "("+queryOf(view, number)+") q", "k, v"))
		}
	}
}
