package tests

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// account is a row of the table. Its version tells the outcome of one transaction from any other's.
type account struct{ region, version int }

type accounts map[int]account

func (all accounts) rows() (rows []string) {
	for id, a := range all {
		rows = append(rows, program.Row(id, a.region, a.version))
	}
	return rows
}

// writer changes a range of accounts that is its alone, so it knows exactly what they must hold.
type writer struct {
	random *rand.Rand
	first  int
	// stored is the outcome of every acknowledged transaction. If the answer to a commit was lost, doubtful
	// is the outcome with that one too.
	stored, doubtful accounts
	version, commits int
}

// work writes until something fails.
func (w *writer) work(c *program.Client) error {
	err := w.settle(c)
	for ; err == nil; time.Sleep(2 * time.Millisecond) {
		err = w.transact(c)
	}
	return err
}

// settle checks that no acknowledged write is missing, and that a doubtful one is whole or absent.
func (w *writer) settle(c *program.Client) error {
	got, err := c.Query("SELECT * FROM account WHERE " + idRange(w.first, w.first+accountsPerWriter))
	if err != nil {
		return err
	}
	if w.doubtful != nil && program.Compare("", got, w.doubtful.rows()) == nil {
		w.stored = w.doubtful
	}
	w.doubtful = nil
	return program.Compare("the table", got, w.stored.rows())
}

func (w *writer) transact(c *program.Client) error {
	next := maps.Clone(w.stored)
	// last is the statement that commits.
	last := w.change(next)
	if w.random.IntN(2) == 0 {
		statements := []string{"BEGIN", last}
		for range 1 + w.random.IntN(5) {
			statements = append(statements, w.change(next))
		}
		if err := c.Exec(statements...); err != nil {
			return err
		}
		if last = "COMMIT"; w.random.IntN(10) == 0 {
			return c.Exec("ROLLBACK")
		}
	}
	if err := c.Exec(last); err != nil {
		w.doubtful = next
		return err
	}
	w.stored = next
	w.commits++
	return nil
}

// change makes a random change to the accounts, and returns the statement that does the same.
func (w *writer) change(all accounts) string {
	w.version++
	id, a := w.first+w.random.IntN(accountsPerWriter), account{w.random.IntN(regions), w.version}
	if _, exists := all[id]; !exists {
		all[id] = a
		return fmt.Sprintf("INSERT INTO account VALUES (%d, %d, %d)", id, a.region, a.version)
	}
	if w.random.IntN(3) == 0 {
		delete(all, id)
		return fmt.Sprint("DELETE FROM account WHERE id = ", id)
	}
	end := min(id+1+w.random.IntN(3), w.first+accountsPerWriter)
	for each := id; each < end; each++ {
		if _, exists := all[each]; exists {
			all[each] = a
		}
	}
	return fmt.Sprintf("UPDATE account SET region = %d, version = %d WHERE %s", a.region, a.version, idRange(id, end))
}

func idRange(first, end int) string { return fmt.Sprintf("id >= %d AND id < %d", first, end) }

// builder creates views that must equal totals, and drops the older ones.
type builder struct {
	random *rand.Rand
	// views must exist, oldest first. The answer to the CREATE or DROP of doubtful, if there is one, was lost.
	views              []string
	doubtful           string
	built, interrupted int
}

// work builds until something fails.
func (b *builder) work(c *program.Client) error {
	err := b.settle(c)
	for ; err == nil; time.Sleep(time.Duration(b.random.IntN(100)) * time.Millisecond) {
		if len(b.views) < 3 {
			err = b.create(c)
		} else {
			err = b.drop(c)
		}
	}
	return err
}

func (b *builder) create(c *program.Client) error {
	b.doubtful = fmt.Sprint("copy_", b.built+b.interrupted)
	// The first back-fills from a source and a table, and the second from a view.
	query := []string{totalsQuery, "SELECT * FROM totals"}[b.random.IntN(2)]
	if err := c.Exec("CREATE MATERIALIZED VIEW " + b.doubtful + " AS " + query); err != nil {
		b.interrupted++
		return err
	}
	b.views, b.doubtful, b.built = append(b.views, b.doubtful), "", b.built+1
	return b.settle(c)
}

func (b *builder) drop(c *program.Client) error {
	b.doubtful, b.views = b.views[0], b.views[1:]
	if err := c.Exec("DROP MATERIALIZED VIEW " + b.doubtful); err != nil {
		return err
	}
	b.doubtful = ""
	return nil
}

// settle checks that the acknowledged views are there, that no dropped one is, and that all are right.
func (b *builder) settle(c *program.Client) error {
	present, err := c.Query("SELECT name FROM mr_catalog.views WHERE name LIKE 'copy%'")
	if err != nil {
		return err
	}
	if slices.Contains(present, b.doubtful) {
		b.views = append(b.views, b.doubtful)
	}
	b.doubtful = ""
	err = program.Compare("the views", present, b.views)
	for _, view := range b.views {
		err = errors.Join(err, c.VerifySame("totals", view, totalsColumns))
	}
	return err
}
