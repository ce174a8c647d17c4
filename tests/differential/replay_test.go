package differential

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/millrace-db/millrace/tests/differential/sqlgen"
)

// mismatch is the first thing that went wrong in a scenario.
type mismatch struct {
	step int
	// problem stays the same while a scenario shrinks, and detail may not.
	problem, detail string
	// sql shows the problem, which is with view if that is set.
	sql, view string
}

// run is a scenario in progress.
type run struct {
	millrace *server
	// reference is PostgreSQL, or nil.
	reference *client
	views     []sqlgen.View
	// focus, if set, is the only view to check.
	focus string
}

// replay runs the steps on empty databases.
func replay(t *testing.T, reference *client, steps []sqlgen.Step, focus string) *mismatch {
	r := &run{millrace: &server{t: t, dir: t.TempDir()}, reference: reference, focus: focus}
	defer r.millrace.stop()
	if reference != nil {
		reference.ask("ROLLBACK")
		if a := reference.ask("DROP SCHEMA public CASCADE; CREATE SCHEMA public"); a.err != nil {
			t.Fatal(a.err)
		}
	}
	for i, step := range steps {
		if found := r.take(step); found != nil {
			found.step = i
			return found
		}
	}
	return nil
}

func (r *run) take(step sqlgen.Step) *mismatch {
	switch step := step.(type) {
	case sqlgen.View:
		return r.create(step)
	case sqlgen.Transaction:
		return r.transact(step)
	case sqlgen.Restart:
		r.millrace.stop()
		r.millrace.start(step)
	}
	return r.checkAll(false)
}

func (r *run) create(v sqlgen.View) *mismatch {
	if r.reference != nil {
		if a := r.reference.ask(fmt.Sprintf("CREATE VIEW %s AS %s", v.Name, v.Query)); a.err != nil {
			return &mismatch{problem: "PostgreSQL refuses " + v.Name + ": " + a.err.Error(), sql: v.Query, view: v.Name}
		}
	}
	if a := r.millrace.ask(v.String()); a.err != nil {
		return &mismatch{problem: "Millrace refuses " + v.Name + ": " + a.err.Error(), sql: v.Query, view: v.Name}
	}
	want := cmp.Or(r.reference, r.millrace.client).describe(v.Query)
	for _, sql := range []string{v.Query, "SELECT * FROM " + v.Name} {
		if got := r.millrace.describe(sql); got != want {
			detail := "got:  " + got + "\nwant: " + want
			return &mismatch{problem: "the columns of " + v.Name + " are wrong", detail: detail, sql: sql, view: v.Name}
		}
	}
	r.views = append(r.views, v)
	return r.check(v)
}

// transact checks the views after a transaction, and also from inside one that is about to roll back.
func (r *run) transact(statements sqlgen.Transaction) *mismatch {
	for _, sql := range statements {
		if sql == "ROLLBACK" && r.millrace.conn.TxStatus() == 'T' {
			if found := r.checkAll(true); found != nil {
				found.problem += " before ROLLBACK"
				return found
			}
		}
		got := r.millrace.ask(sql)
		if got.err != nil && !got.failedWith(uniqueViolation) && !got.failedWith(inFailedTransaction) {
			return &mismatch{problem: "a change fails: " + got.err.Error(), sql: sql}
		}
		if r.reference == nil {
			continue
		}
		if want := r.reference.ask(sql); got.outcome() != want.outcome() {
			return &mismatch{problem: "a change differs", detail: "got " + got.outcome() + ", want " + want.outcome(), sql: sql}
		}
	}
	return r.checkAll(false)
}

// checkAll checks the views, except that inside a transaction, which an error would end, it skips those that can fail.
func (r *run) checkAll(inTransaction bool) *mismatch {
	for _, v := range r.views {
		if inTransaction && (v.MayFail || v.Fails) {
			continue
		}
		if found := r.check(v); found != nil {
			return found
		}
	}
	return nil
}

func (r *run) check(v sqlgen.View) *mismatch {
	if r.focus != "" && r.focus != v.Name {
		return nil
	}
	read := "SELECT * FROM " + v.Name
	want := r.millrace.ask(v.Query)
	if r.reference != nil {
		oneShot := want
		want = r.reference.ask(v.Query)
		if detail := difference(oneShot, want, v.Traits, v.Ordered); detail != "" {
			return &mismatch{problem: "the query of " + v.Name + " is wrong", detail: detail, sql: v.Query, view: v.Name}
		}
	}
	if detail := difference(r.millrace.ask(read), want, v.Traits, false); detail != "" {
		return &mismatch{problem: "the view " + v.Name + " is wrong", detail: detail, sql: read, view: v.Name}
	}
	return nil
}
