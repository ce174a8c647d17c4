package differential

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
	// tripped is set once PostgreSQL has raised an internal error.
	tripped  bool
	millrace *server
	// reference is PostgreSQL, or nil.
	reference *client
	views     []sqlgen.View
	// focus, if set, is the only view to check.
	focus string
	// checks counts how often each view has been checked.
	checks map[string]int
	// files is the folder that sources read.
	files string
}

// replay runs the steps on empty databases.
func replay(t *testing.T, reference *client, steps []sqlgen.Step, focus string) *mismatch {
	r := &run{
		millrace: &server{t: t, dir: t.TempDir()}, reference: reference,
		focus: focus, checks: map[string]int{}, files: t.TempDir(),
	}
	defer r.millrace.stop()
	if reference != nil {
		reference.ask("ROLLBACK")
		if a := reference.ask("DEALLOCATE ALL; DROP SCHEMA public CASCADE; CREATE SCHEMA public"); a.err != nil {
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
	case sqlgen.Index:
		return r.execute(step.String(), "")
	case sqlgen.Source:
		r.appendToFile(step.Name, "")
		mirror := fmt.Sprintf("CREATE TABLE %s (%s)", step.Name, step.Columns)
		return r.execute(strings.ReplaceAll(step.String(), "$DIR", r.files), mirror)
	case sqlgen.Append:
		r.appendToFile(step.Source, step.CSV())
		if found := r.execute("FLUSH", step.String()); found != nil {
			return found
		}
	case sqlgen.Restart:
		r.millrace.stop()
		r.millrace.start(step)
	}
	return r.checkAll(false)
}

// execute gives each database a statement, which may be empty.
func (r *run) execute(sql, referenceSQL string) *mismatch {
	if r.reference != nil {
		if a := r.reference.ask(referenceSQL); a.err != nil {
			return &mismatch{problem: "PostgreSQL refuses: " + a.err.Error(), sql: referenceSQL}
		}
	}
	if a := r.millrace.ask(sql); a.err != nil {
		return &mismatch{problem: "Millrace refuses: " + a.err.Error(), sql: sql}
	}
	return nil
}

func (r *run) appendToFile(source, lines string) {
	file, err := os.OpenFile(filepath.Join(r.files, source+".csv"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err == nil {
		_, err = file.WriteString(lines)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		r.millrace.t.Fatal(err)
	}
}

func (r *run) create(v sqlgen.View) *mismatch {
	create, reads := v.String(), []string{v.Query, "SELECT * FROM " + v.Name}
	if v.OneShot {
		create, reads = "", reads[:1]
	}
	// Preparing the query spares PostgreSQL planning it for each check.
	mirror := fmt.Sprintf("CREATE VIEW %s AS %s; PREPARE %[1]s AS %[2]s", v.Name, v.Query)
	if found := r.execute(create, mirror); found != nil {
		found.view = v.Name
		return found
	}
	want := cmp.Or(r.reference, r.millrace.client).describe(v.Query)
	for _, sql := range reads {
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
	var want answer
	if r.reference == nil {
		want = r.millrace.ask(v.Query)
	} else {
		want = r.reference.ask("EXECUTE " + v.Name)
	}
	if r.reference != nil && (want.failedWith(internalError) || r.tripped && want.failedWith(inFailedTransaction)) {
		// PostgreSQL 15 trips over some window frames, which leaves nothing to compare with until it rolls back.
		r.tripped = true
		r.millrace.t.Logf("PostgreSQL has no answer for %s: %v", v.Name, want.err)
		return nil
	}
	// A query keeps no state, so that running it after every change would add much time and little else.
	if r.checks[v.Name]++; r.reference != nil && (r.checks[v.Name]%4 == 1 || r.focus != "") {
		if detail := difference(r.millrace.ask(v.Query), want, v.Traits, v.Ordered); detail != "" {
			return &mismatch{problem: "the query of " + v.Name + " is wrong", detail: detail, sql: v.Query, view: v.Name}
		}
	}
	if v.OneShot {
		return nil
	}
	if detail := difference(r.millrace.ask(read), want, v.Traits, false); detail != "" {
		return &mismatch{problem: "the view " + v.Name + " is wrong", detail: detail, sql: read, view: v.Name}
	}
	return nil
}
