package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/tests/program"
)

// registers is the state of the model: the value in each row of a table.
type registers [3]int

// access is a statement that returns one number, and what it should do to the registers and return.
type access struct {
	sql   string
	apply func(*registers) int
}

var registerModel = porcupine.Model{
	Init: func() any { return registers{} },
	Step: func(state, input, output any) (bool, any) {
		next := state.(registers)
		result := input.(access).apply(&next)
		return result == output, next
	},
}

// randomAccess reads or writes. A view's total ties the rows together, so the history is checked as a whole.
func randomAccess(random *rand.Rand) access {
	id, n := random.IntN(len(registers{})), 1+random.IntN(1_000_000)
	read := func(r *registers) int { return r[id] }
	choices := []access{
		{fmt.Sprint("SELECT value FROM register WHERE id = ", id), read},
		{fmt.Sprint("SELECT value FROM register WHERE id = ", id, " FOR SHARE"), read},
		{fmt.Sprint("SELECT value FROM mirror WHERE id = ", id), read},
		{"SELECT total FROM total", func(r *registers) int { return r[0] + r[1] + r[2] }},
		{
			fmt.Sprintf("UPDATE register SET value = value + %d WHERE id = %d RETURNING value", n, id),
			func(r *registers) int { r[id] += n; return r[id] },
		},
		{
			fmt.Sprintf("INSERT INTO register VALUES (%d, %d) ON CONFLICT (id) DO UPDATE SET value = %[2]d RETURNING value", id, n),
			func(r *registers) int { r[id] = n; return n },
		},
	}
	return choices[random.IntN(len(choices))]
}

// TestLinearizability checks that each statement, on a table or on views of it, takes effect at one instant between
// its start and its end.
func TestLinearizability(t *testing.T) {
	const clients, statements = 6, 200
	random := dice(t)
	s := program.Serve(t, t.TempDir(), "--workers", "3")
	s.Connect().Must(
		"CREATE TABLE register (id int PRIMARY KEY, value bigint)",
		"INSERT INTO register VALUES (0, 0), (1, 0), (2, 0)",
		"CREATE MATERIALIZED VIEW mirror AS SELECT id, max(value) AS value FROM register GROUP BY id",
		"CREATE MATERIALIZED VIEW total AS SELECT sum(value) AS total FROM mirror",
	)
	var ticks atomic.Int64
	var group errgroup.Group
	histories := make([][]porcupine.Operation, clients)
	for id := range clients {
		c, r := s.Connect(), random()
		group.Go(func() error {
			for range statements {
				a, call := randomAccess(r), ticks.Add(1)
				rows, err := c.Query(a.sql)
				end := ticks.Add(1)
				if err != nil || len(rows) != 1 {
					return fmt.Errorf("%s gave %d rows: %w", a.sql, len(rows), err)
				}
				result, err := strconv.Atoi(rows[0])
				if err != nil {
					return err
				}
				histories[id] = append(histories[id],
					porcupine.Operation{ClientId: id, Input: a, Call: call, Output: result, Return: end})
			}
			return nil
		})
	}
	program.Check(t, group.Wait())
	history := slices.Concat(histories...)
	if !porcupine.CheckOperations(registerModel, history) {
		t.Fatal("the history is not linearizable")
	}

	// The check must be able to fail: a late read that sees the first state is stale.
	stale := porcupine.Operation{Call: ticks.Add(1), Return: ticks.Add(1), Output: 0}
	stale.Input = access{apply: func(r *registers) int { return r[0] }}
	if porcupine.CheckOperations(registerModel, append(history, stale)) {
		t.Error("a stale read passed the check")
	}
}
