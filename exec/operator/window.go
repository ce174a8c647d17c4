package operator

import (
	"bytes"
	"strings"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/window"
	"github.com/millrace-db/millrace/storage"
)

// windowing gives each row the results of window functions over its partition:
//
//	Δout = Σ f(r, I + Δin) − f(r, I)    over the rows r that the change reaches, or whose carry it alters
//
// State: partition, key, sort key, row, number of the copy → the row's carry and its outcome. A windowTrimmer may
// put a summary in place of a partition's first rows.
// Cost: two seeks for each cluster of changes, and a visit to each row affected and those within its reach.
type windowing struct {
	uncached
	ctx       *Context
	node      *physical.Node
	expiry    *expiry
	trimmer   *windowTrimmer
	evaluator *window.Evaluator
	changes   windowChanges
	draft     *storage.Draft
	stretch   stretch

	out output
	// shown holds the rows that out has yet to emit.
	shown        state.Arena
	results      batch.Packed
	carry, value []byte
}

// An outcome is one of these bytes, and then the results as an encoded row, or a SQLSTATE and a message. It
// is empty while a row awaits later ones.
const (
	outcomeResults = iota
	outcomeFailure
	outcomeSummary
)

// firstMargin is how many rows are first read on each side of a change, which is enough for lag and lead.
const firstMargin = 4

func newWindow(ctx *Context, n *physical.Node, op *physical.Window, emit Emit) (Operator, error) {
	w := &windowing{
		ctx: ctx, node: n, expiry: newExpiry(ctx, n),
		draft: storage.NewDraft(ctx.collection(n.Slot)), out: output{kinds: n.Kinds(), emit: emit},
	}
	if op.InTime {
		// The frontier is not that of the stored keys, so no partition expires as a whole.
		w.expiry, w.trimmer = &expiry{}, &windowTrimmer{w: w, alarms: newAlarms(ctx, n, n.Slot+1)}
	}
	w.changes = windowChanges{spec: op, filing: w.expiry.filing}
	return w, w.reset()
}

func (w *windowing) Push(_ int, b *batch.Batch) error {
	w.changes.add(b)
	return nil
}

func (w *windowing) Flush() error {
	w.expiry.advance()
	stored := w.draft.Read(w.ctx.Base)
	for key, changes := range w.changes.drain {
		w.stretch.group = w.changes.filing.Append(w.stretch.group[:0], key)
		if w.trimmer != nil {
			w.trimmer.remind(w.stretch.group, changes[len(changes)-1].place)
		}
		for {
			applied, err := w.apply(stored, changes)
			if err != nil {
				return err
			}
			if changes = changes[applied:]; len(changes) == 0 {
				break
			}
			stored = w.draft.Read(w.ctx.Base)
		}
	}
	if w.trimmer != nil {
		if err := w.trimmer.trimDue(); err != nil {
			return err
		}
	}
	if err := w.out.flush(); err != nil || cap(w.stretch.entries) <= 4*batch.Size {
		return err
	}
	return w.reset()
}

// reset starts with new buffers, which lets go of those that a long stretch has grown.
func (w *windowing) reset() (err error) {
	w.stretch, w.results = stretch{}, batch.Packed{}
	w.evaluator, err = window.NewEvaluator(w.ctx.Env, w.changes.spec.Spec(w.node))
	return err
}

// apply applies the first of a partition's changes and those that lie near it, and returns how many that is. It reads
// ever more rows around them, until it has all that they affect.
func (w *windowing) apply(stored storage.Reader, changes []windowChange) (int, error) {
	s := &w.stretch
	before, after := firstMargin, firstMargin
	for {
		applied, err := s.read(stored, changes, before, after)
		if err != nil {
			return 0, err
		}
		var effect window.Effect
		if len(s.Rows) > 0 {
			w.evaluator.Load(s.Stretch)
			effect = w.evaluator.Affected(s.changedFrom, w.endOfChange())
		}
		if !effect.NeedsBefore && !effect.NeedsAfter {
			if err := w.remove(); err != nil {
				return 0, err
			}
			return applied, w.update(effect.From, effect.To)
		}
		if effect.NeedsBefore {
			before = 4 * max(before, len(s.Rows))
		}
		if effect.NeedsAfter {
			after = 4 * max(after, len(s.Rows))
		}
	}
}

// endOfChange returns the row from which on the stretch is as it was, carries included.
func (w *windowing) endOfChange() int {
	end := len(w.stretch.Rows)
	for ; end > w.stretch.changedTo; end-- {
		carry, _ := splitWindowValue(w.stretch.entries[end-1].value)
		if w.carry = w.evaluator.AppendCarry(w.carry[:0], end-1); !bytes.Equal(carry, w.carry) {
			break
		}
	}
	return end
}

func (w *windowing) remove() error {
	for _, e := range w.stretch.removed {
		_, outcome := splitWindowValue(e.value)
		if err := w.show(e, outcome, -1); err != nil {
			return err
		}
		w.draft.Delete(w.stretch.keyOf(e), len(w.stretch.group))
	}
	return nil
}

// update evaluates the rows [from, to), and stores and emits what is not as it was.
func (w *windowing) update(from, to int) error {
	if from == to {
		return nil
	}
	results, failures, err := w.evaluator.Evaluate(from, to)
	if err != nil {
		return err
	}
	w.results.EncodeRows(results, to-from)
	var outcome []byte
	for i, e := range w.stretch.entries[from:to] {
		if len(failures) > 0 && int(failures[0].Row) == i {
			cause := pgerr.From(failures[0].Err)
			outcome = append(append(outcome[:0], outcomeFailure), string(cause.Code)+" "+cause.Message...)
			failures = failures[1:]
		} else {
			outcome = append(append(outcome[:0], outcomeResults), w.results.At(i)...)
		}
		if int64(len(w.stretch.entries)-(from+i)) <= w.changes.spec.Awaits {
			outcome = outcome[:0]
		}
		if _, old := splitWindowValue(e.value); !bytes.Equal(old, outcome) {
			if err := w.show(e, old, -1); err != nil {
				return err
			}
			if err := w.show(e, outcome, 1); err != nil {
				return err
			}
		}
		if w.ctx.Base == nil {
			continue
		}
		w.carry = w.evaluator.AppendCarry(w.carry[:0], from+i)
		if w.value = appendWindowValue(w.value[:0], w.carry, outcome); !bytes.Equal(w.value, e.value) {
			w.draft.Put(w.stretch.keyOf(e), len(w.stretch.group), w.value)
		}
	}
	return nil
}

// show emits a row with its outcome, if it has one.
func (w *windowing) show(e windowEntry, outcome []byte, weight int64) error {
	if len(outcome) == 0 {
		return nil
	}
	_, row := state.SplitRow(e.place)
	if outcome[0] == outcomeFailure {
		var failed relation.Gatherer
		failed.Add(row, weight)
		code, message, _ := strings.Cut(string(outcome[1:]), " ")
		cause, input := pgerr.New(pgerr.Code(code), "%s", message), w.node.Inputs[0]
		return w.ctx.rejectRows(input.Columns, failed.Batch(input.Kinds(), nil), kernel.Failures{{Err: cause}})
	}
	if w.out.rows.Len() == 0 {
		w.shown = state.Arena{}
	}
	w.value = append(append(w.value[:0], row...), outcome[1:]...)
	return w.out.add(w.shown.At(w.shown.Add(w.value)), weight)
}

// Replay implements Replayer.
func (w *windowing) Replay() error {
	if err := w.ctx.ownEntries(w.node.Slot, func(entry *storage.Iterator) error {
		_, outcome := splitWindowValue(entry.Value())
		return w.show(windowEntry{place: entry.Key()[:len(entry.Key())-copyBytes]}, outcome, 1)
	}); err != nil {
		return err
	}
	return w.out.flush()
}

func (w *windowing) Seal() ([]*storage.Piece, error) {
	if w.trimmer != nil {
		return append(w.trimmer.alarms.seal(), w.draft.Seal()), nil
	}
	return append(w.expiry.trim(w.ctx, w.node.Slot), w.draft.Seal()), nil
}

func (w *windowing) Bytes() int {
	held := w.changes.bytes() + w.draft.Bytes()
	if w.trimmer != nil {
		held += w.trimmer.alarms.bytes()
	}
	return held
}
