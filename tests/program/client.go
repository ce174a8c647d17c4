package program

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Client is a connection. Only the test's own goroutine may call the methods that return no error.
type Client struct {
	T    T
	Conn *pgx.Conn
}

// Connect opens a connection, which the test's end closes.
func (s *Server) Connect() *Client {
	s.t.Helper()
	return Connect(s.t, s.URL())
}

// Connect opens a connection to any server, which the test's end closes.
func Connect(t T, address string) *Client {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	Check(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return &Client{t, conn}
}

// Exec runs statements one after another, and stops at the first that fails.
func (c *Client) Exec(statements ...string) error {
	ctx, cancel := context.WithTimeout(c.T.Context(), Patience)
	defer cancel()
	for _, sql := range statements {
		if _, err := c.Conn.Exec(ctx, sql); err != nil {
			return fmt.Errorf("%s: %w", sql, err)
		}
	}
	return nil
}

// Query returns each row as its values in text, with | between them.
func (c *Client) Query(sql string) ([]string, error) {
	ctx, cancel := context.WithTimeout(c.T.Context(), Patience)
	defer cancel()
	rows, _ := c.Conn.Query(ctx, sql, pgx.QueryExecModeExec) // CollectRows reports the error
	lines, err := pgx.CollectRows(rows, func(r pgx.CollectableRow) (string, error) {
		var cells []string
		for _, value := range r.RawValues() {
			cells = append(cells, string(value))
		}
		return Row(cells...), nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", sql, err)
	}
	return lines, nil
}

// Verify fails with a mismatch unless a query gives these rows, in any order.
func (c *Client) Verify(sql string, want ...string) error {
	got, err := c.Query(sql)
	if err != nil {
		return err
	}
	return Compare(sql, got, want)
}

// Must is Exec that fails the test.
func (c *Client) Must(statements ...string) {
	c.T.Helper()
	Check(c.T, c.Exec(statements...))
}

// Expect is Verify that fails the test.
func (c *Client) Expect(sql string, want ...string) {
	c.T.Helper()
	Check(c.T, c.Verify(sql, want...))
}

// Await asks until a query gives these rows.
func (c *Client) Await(sql string, want ...string) {
	c.T.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(10 * time.Millisecond) {
		if err := c.Verify(sql, want...); !errors.Is(err, ErrMismatch) || time.Now().After(deadline) {
			Check(c.T, err)
			return
		}
	}
}

// Load copies n rows into a table.
func (c *Client) Load(table string, columns []string, n int, values func(i int) []any) {
	c.T.Helper()
	rows := pgx.CopyFromSlice(n, func(i int) ([]any, error) { return values(i), nil })
	_, err := c.Conn.CopyFrom(c.T.Context(), pgx.Identifier{table}, columns, rows)
	Check(c.T, err)
}

// Start runs a statement in the background.
func (c *Client) Start(sql string) <-chan error {
	done := make(chan error, 1)
	go func() { done <- c.Exec(sql) }()
	return done
}

// VerifySame fails with a mismatch unless two relations have the same rows at one epoch.
func (c *Client) VerifySame(a, b, columns string) error {
	return c.Verify(fmt.Sprintf(`SELECT %[3]s, sum(side)
		FROM (SELECT %[3]s, 1 AS side FROM %[1]s UNION ALL SELECT %[3]s, -1 FROM %[2]s) AS sides
		GROUP BY %[3]s HAVING sum(side) <> 0`, a, b, columns))
}

// SQLState returns the code of an error that the server sent, or nothing.
func SQLState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// Row writes values as Query does.
func Row[T any](values ...T) string {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = fmt.Sprint(value)
	}
	return strings.Join(cells, "|")
}

// ErrMismatch marks a wrong answer, as opposed to a failure to get one.
var ErrMismatch = errors.New("wrong rows")

// Compare fails with a mismatch unless two lists hold the same rows equally often.
func Compare(what string, got, want []string) error {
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
		what, ErrMismatch, len(got), len(want), len(wrong), strings.Join(wrong[:min(len(wrong), 20)], "\n"))
}

// IsDisconnection reports whether an error says only that the server has gone.
func IsDisconnection(err error) bool {
	const adminShutdown = "57P01"
	return !errors.Is(err, ErrMismatch) && (SQLState(err) == "" || SQLState(err) == adminShutdown)
}
