package tests

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// client is a connection. Only the test's own goroutine may call the methods that return no error.
type client struct {
	t    *testing.T
	conn *pgx.Conn
}

func (s *server) connect() *client {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), "postgres://millrace@"+s.address+"/millrace?sslmode=disable")
	check(s.t, err)
	s.t.Cleanup(func() { conn.Close(context.Background()) })
	return &client{s.t, conn}
}

// exec runs statements one after another, and stops at the first that fails.
func (c *client) exec(statements ...string) error {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	for _, sql := range statements {
		if _, err := c.conn.Exec(ctx, sql); err != nil {
			return fmt.Errorf("%s: %w", sql, err)
		}
	}
	return nil
}

// query returns each row as its values in text, with | between them.
func (c *client) query(sql string) ([]string, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	rows, _ := c.conn.Query(ctx, sql, pgx.QueryExecModeExec) // CollectRows reports the error
	lines, err := pgx.CollectRows(rows, func(r pgx.CollectableRow) (string, error) {
		var cells []string
		for _, value := range r.RawValues() {
			cells = append(cells, string(value))
		}
		return row(cells...), nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", sql, err)
	}
	return lines, nil
}

// verify fails with a mismatch unless a query gives these rows, in any order.
func (c *client) verify(sql string, want ...string) error {
	got, err := c.query(sql)
	if err != nil {
		return err
	}
	return compare(sql, got, want)
}

func (c *client) must(statements ...string) {
	c.t.Helper()
	check(c.t, c.exec(statements...))
}

func (c *client) expect(sql string, want ...string) {
	c.t.Helper()
	check(c.t, c.verify(sql, want...))
}

// await asks until a query gives these rows.
func (c *client) await(sql string, want ...string) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if !errors.Is(c.verify(sql, want...), errMismatch) {
			break
		}
	}
	c.expect(sql, want...)
}

// load copies n rows into a table.
func (c *client) load(table string, columns []string, n int, values func(i int) []any) {
	c.t.Helper()
	rows := pgx.CopyFromSlice(n, func(i int) ([]any, error) { return values(i), nil })
	_, err := c.conn.CopyFrom(c.t.Context(), pgx.Identifier{table}, columns, rows)
	check(c.t, err)
}

// start runs a statement in the background.
func (c *client) start(sql string) <-chan error {
	done := make(chan error, 1)
	go func() { done <- c.exec(sql) }()
	return done
}

// verifySame fails with a mismatch unless two relations have the same rows at one epoch.
func (c *client) verifySame(a, b, columns string) error {
	return c.verify(fmt.Sprintf(`SELECT %[3]s, sum(side)
		FROM (SELECT %[3]s, 1 AS side FROM %[1]s UNION ALL SELECT %[3]s, -1 FROM %[2]s) AS sides
		GROUP BY %[3]s HAVING sum(side) <> 0`, a, b, columns))
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

func row[T any](values ...T) string {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = fmt.Sprint(value)
	}
	return strings.Join(cells, "|")
}

var errMismatch = errors.New("wrong rows")

// compare fails with a mismatch unless two lists hold the same rows equally often.
func compare(what string, got, want []string) error {
	surplus := map[string]int{}
	for _, r := range got {
		surplus[r]++
	}
	for _, r := range want {
		surplus[r]--
	}
	var wrong []string
	for r, n := range surplus {
		if n != 0 {
			wrong = append(wrong, fmt.Sprintf("%s (%+d)", r, n))
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	slices.Sort(wrong)
	return fmt.Errorf("%s: %w: got %d, want %d, and %d differ:\n%s",
		what, errMismatch, len(got), len(want), len(wrong), strings.Join(wrong[:min(len(wrong), 20)], "\n"))
}
