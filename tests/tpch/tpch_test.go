package tpch

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/wire"
)

var (
	//go:embed testdata/schema.sql
	schema string
	//go:embed testdata/queries.sql
	queryText string

	rounds = flag.Int("rounds", 12, "how many times to change the tables")
)

func TestViewsEqualPostgreSQL(t *testing.T) {
	reference, millrace := connect(t, postgres.Start(t)), connect(t, serve(t))
	queries := strings.Split(strings.TrimSuffix(strings.TrimSpace(queryText), ";"), ";")
	if len(queries) != 22 {
		t.Fatalf("there are %d queries", len(queries))
	}
	g := generator{rand.New(rand.NewPCG(1, 2))}
	load := schema + g.churn(1)
	run(t, reference, load+"ANALYZE")
	run(t, millrace, load)
	for i, query := range queries {
		run(t, millrace, fmt.Sprintf("CREATE MATERIALIZED VIEW q%d AS %s", i+1, query))
	}

	answers := make([]map[string]bool, len(queries))
	for round := range *rounds {
		for i, query := range queries {
			want := run(t, reference, query)
			for how, sql := range map[string]string{"as a view": fmt.Sprint("TABLE q", i+1), "one-shot": query} {
				if got := run(t, millrace, sql); got != want {
					t.Fatalf("round %d, query %d %s:\n%s\nwant:\n%s", round, i+1, how, got, want)
				}
			}
			if round == 0 {
				answers[i] = map[string]bool{}
			}
			answers[i][want] = true
		}
		change := g.churn([]float64{0.01, 0.3, 0.05}[round%3])
		run(t, reference, change)
		run(t, millrace, change)
	}
	for i, seen := range answers {
		if len(seen) < 2 {
			t.Errorf("the answer to query %d never changed", i+1)
		}
	}
}

func serve(t *testing.T) (url string) {
	e, err := engine.Open(engine.Options{Dir: t.TempDir(), Workers: 3, Memory: 256 << 20})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(errors.Join(err, e.Close()))
	}
	served := make(chan error, 1)
	go func() { served <- (&wire.Server{Engine: e, Logger: slog.Default()}).Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := errors.Join(<-served, e.Close()); err != nil {
			t.Error(err)
		}
	})
	return fmt.Sprintf("postgres://%s@%s/%s", engine.Superuser, listener.Addr(), engine.DefaultDatabase)
}

func connect(t *testing.T, url string) *pgconn.PgConn {
	conn, err := pgconn.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// run returns the rows of the last statement, as sorted lines.
func run(t *testing.T, conn *pgconn.PgConn, sql string) string {
	t.Helper()
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	if err != nil {
		t.Fatalf("%.500s: %v", sql, err)
	}
	var lines []string
	for _, values := range results[len(results)-1].Rows {
		lines = append(lines, string(bytes.Join(values, []byte("|"))))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
