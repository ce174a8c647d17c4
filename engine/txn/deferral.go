package txn

import (
	"context"
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// deferral is the checks that wait for the commit, and what SET CONSTRAINTS has said. A savepoint keeps a copy.
type deferral struct {
	checks []duty
	all    *bool
	named  map[constraintID]bool
}

func (f deferral) defers(d duty) bool {
	switch deferred, named := f.named[d.constraintID]; {
	case !d.deferrable:
		return false
	case named:
		return deferred
	case f.all != nil:
		return *f.all
	}
	return d.initiallyDeferred
}

// SetConstraints defers some foreign keys, or all if none is given, or else stops deferring them and checks them.
func (t *Txn) SetConstraints(ctx context.Context, env *expr.Env, which []catalog.Reference, deferred bool) error {
	named := map[constraintID]bool{}
	if which == nil {
		t.deferral.all = &deferred
	} else {
		maps.Copy(named, t.deferral.named)
	}
	for _, r := range which {
		named[idOf(r)] = deferred
	}
	waiting := t.deferral.checks
	t.deferral.named, t.deferral.checks = named, nil
	return t.checkOrDefer(ctx, env, waiting)
}

// HasDeferred reports whether any check waits for the commit. SetConstraints must then run them before Commit.
func (t *Txn) HasDeferred() bool { return len(t.deferral.checks) > 0 }

// RefuseIfDeferred refuses a command on a table whose writes have yet to be checked.
func (t *Txn) RefuseIfDeferred(table *catalog.Object, command string) error {
	isOwn := func(d duty) bool { return d.vacated && d.parent == table.ID || !d.vacated && d.child == table.ID }
	if !slices.ContainsFunc(t.deferral.checks, isOwn) {
		return nil
	}
	return pgerr.New(pgerr.ObjectInUse, "cannot %s %q because it has pending trigger events", command, table.Name).
		Hintf("Run SET CONSTRAINTS ALL IMMEDIATE first.")
}

// checkOrDefer checks together all that one side of one foreign key owes, since that may take a scan.
func (t *Txn) checkOrDefer(ctx context.Context, env *expr.Env, checks []duty) error {
	var due []duty
	var values [][]*batch.Batch
	for _, d := range checks {
		isAlike := func(other duty) bool { return other.constraintID == d.constraintID && other.vacated == d.vacated }
		switch i := slices.IndexFunc(due, isAlike); {
		case t.deferral.defers(d):
			t.deferral.checks = append(t.deferral.checks, d)
		case i < 0:
			due, values = append(due, d), append(values, []*batch.Batch{d.values})
		default:
			values[i] = append(values[i], d.values)
		}
	}
	for i, d := range due {
		l, err := t.link(ctx, d, locks.RowShare, env)
		switch {
		case l == nil || err != nil:
		case d.vacated:
			err = l.checkVacated(ctx, concat(values[i]))
		default:
			err = l.checkReferring(ctx, values[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
