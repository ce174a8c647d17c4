package checkpoint

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
)

// request is something asked of the loop. Its functions run on the loop's goroutine, between steps.
type request struct {
	// begin runs first, and again if the dataflow goes back to its last commit before the request is done.
	begin func(*loop) error
	// ready, unless it is nil, is asked after each step until it says yes or fails.
	ready func(*loop) (bool, error)
	// durable says that the request is done only when the epoch in which it became ready has committed.
	durable bool
	// opening says that it must be the first thing in its epoch.
	opening bool
	// writes are those of a transaction.
	writes []Write
	// outcome is the error to report then.
	outcome error
	done    chan error
}

// answer does nothing the second time, which a panic in the loop can bring about.
func (r *request) answer(outcome error) {
	select {
	case r.done <- outcome:
	default:
	}
}

// earlyWrites takes out the writes to new tables that a new lookup join reads, which must be there before its other
// input is, and those that fill the next version of a table. Nobody else can see them until the table commits.
func earlyWrites(added []*catalog.Object, writes []Write) (early, rest []Write) {
	lookedUp := map[catalog.ID]bool{}
	for _, o := range slices.Backward(added) {
		for _, input := range o.Inputs {
			lookedUp[input] = lookedUp[input] || lookedUp[o.ID] || slices.Contains(o.LooksUp, input)
		}
	}
	for _, w := range writes {
		switch i := slices.IndexFunc(added, func(o *catalog.Object) bool { return o.ID == w.Table.ID }); {
		case i >= 0 && added[i].Succession != nil && w.Table.Watermark != nil && !w.Carried:
			rest = append(rest, w) // Only the table itself has the watermark to judge them by.
		case i >= 0 && added[i].Succession != nil:
			w.Table = new(*w.Table)
			w.Table.ID = added[i].Succession.Shadow
			early = append(early, w)
		case i >= 0 && lookedUp[w.Table.ID]:
			early = append(early, w)
		default:
			rest = append(rest, w)
		}
	}
	return early, rest
}

// build adds new objects, hidden, makes some writes to them, and waits until they have caught up with their inputs.
func build(ctx context.Context, change catalog.Change, objects []*catalog.Object, writes []Write) *request {
	begun := false
	return &request{
		opening: change.Replacements() != nil,
		begin: func(l *loop) error {
			if begun {
				return cmp.Or[error](l.setback, catalog.Conflict("the dataflow went back to its last commit"))
			}
			begun = true
			var err error
			if l.flow.Catalog, err = l.catalog.Apply(change); err != nil {
				return err
			}
			l.flow.Widen(change)
			for _, o := range objects {
				if err := l.flow.Build(ctx, o); err != nil {
					return err
				}
			}
			l.writes = append(l.writes, writes...)
			return nil
		},
		ready: func(l *loop) (bool, error) {
			if l.room.refusal != nil {
				return true, l.room.refusal
			}
			all := true
			for _, o := range objects {
				built, err := l.flow.Built(o.ID)
				if err != nil || ctx.Err() != nil {
					return true, err
				}
				all = all && built
			}
			return all, nil
		},
	}
}

// abandon removes hidden objects.
func abandon(objects []*catalog.Object) *request {
	return &request{begin: func(l *loop) error {
		l.drop(objects)
		return nil
	}}
}

// commit puts a transaction's changes of definitions and its writes into the open epoch, with the objects that
// have been built for it.
func commit(change catalog.Change, built []*catalog.Object, writes []Write) *request {
	opening := len(change.Replacements())+len(superseded(change)) > 0 || altersEnum(change)
	return &request{durable: true, opening: opening, writes: writes, begin: func(l *loop) error {
		next, err := l.catalog.Apply(change)
		if err != nil {
			return err
		}
		for _, w := range writes {
			if next.Object(w.Table.ID) == nil {
				return catalog.Conflict("%s was dropped", w.Table)
			}
			if err := l.flow.Frozen(w.Table.ID); err != nil {
				return err
			}
			*w.Verdict = exec.Verdict{}
		}
		if err := l.admitEnums(change, next); err != nil {
			return err
		}
		if err := l.flow.MaySwap(change, next); err != nil {
			return err
		}
		formers, err := l.sinks.retire(change, l.catalog, l.flow.Epoch())
		if err != nil {
			return err
		}
		if len(change.Altered) > 0 { // A password may have changed, or a table been resumed.
			if err := l.stake(next, next.All()); err != nil {
				return err
			}
		}
		if err := l.flow.Reveal(built); err != nil {
			return err
		}
		spent, err := l.flow.Swap(change, next)
		if err != nil {
			l.broken = err
			return err
		}
		l.open.dropped, l.open.pieces = append(l.open.dropped, spent...), append(l.open.pieces, formers...)
		l.drop(change.Removed())
		if !change.Empty() {
			catalog.PublishEnums(change.Defined())
			l.flow.Redefine(next)
			l.health.forgive(change)
			l.sinks.strained.Store(true)
		}
		l.catalog, l.open.change = next, l.open.change.Then(change)
		l.writes = append(l.writes, writes...)
		return nil
	}}
}

// catchUp waits for what the sources have now.
func catchUp(audience exec.Audience) *request {
	var mark exec.Mark
	return &request{
		durable: true,
		begin: func(l *loop) error {
			mark = l.flow.Sync(audience)
			return nil
		},
		ready: func(l *loop) (bool, error) { return l.flow.Reached(mark, audience) },
	}
}
