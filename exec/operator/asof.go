package operator

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// asofJoin pairs each left row with the nearest right row of its key. Both sides have places in one order, chosen so
// that whatever the comparison, a left row's match is the last right row before it:
//
//	Δout(l) = (L + ΔL)(l) × last(R + ΔR, l) − L(l) × last(R, l)
//
// A step is thus a merge of each key's sorted changes with what is stored around them. In a one-shot query nothing is.
//
// State: for each side, partition, key, place → count; and under a frontier, an alarm at the time of each stored row.
// Cost: a sort of the changes, up to three seeks for each run of them that lie close together in a key, and a visit to
// each left row whose match changes. Rows that come and are passed in one step are not stored, but for a key's last.
type asofJoin struct {
	uncached
	*alarms
	changes asofChanges
	sides   [2]asofSide
	out     assembler
	// unmatched is what stands for the right row where there is none: NULLs, or in an inner join nil.
	unmatched []byte

	// key is the stored key that is being merged. The point that the merge has come to had the match was before the
	// step, and has the match is after it.
	key, was, is []byte
}

func newAsofJoin(ctx *Context, n *physical.Node, op *physical.Asof, emit Emit) Operator {
	carried := op.Carried(n)
	j := &asofJoin{alarms: newAlarms(ctx, n, n.Slot+2), changes: newAsofChanges(op)}
	j.out.kinds = types.KindsOf(slices.Concat(carried[0], carried[1]))
	j.out.emit = func(b *batch.Batch) error { return emit(b.Pick(op.Columns)) }
	for i := range j.sides {
		j.sides[i].draft = storage.NewDraft(ctx.collection(n.Slot + catalog.Slot(i)))
	}
	if op.Kind == logical.Left {
		j.unmatched = bytes.Repeat(encodedNull, len(carried[1]))
	}
	return j
}

// Push answers at once the rows that a NULL keeps from matching.
func (j *asofJoin) Push(input int, b *batch.Batch) error {
	return j.changes.add(input, b, func(row []byte, weight int64) error {
		if input == 1 {
			return nil
		}
		return j.pair(row, j.unmatched, weight)
	})
}

func (j *asofJoin) Flush() error {
	j.readSides()
	for key, changes := range j.changes.drain {
		j.key = state.ByPartition.Append(j.key[:0], key)
		if err := j.merge(changes); err != nil {
			return err
		}
	}
	if err := j.expire(); err != nil {
		return err
	}
	j.sides[0].release()
	j.sides[1].release()
	j.was, j.is = nil, nil
	return j.out.flush()
}

func (j *asofJoin) readSides() {
	for i := range j.sides {
		j.sides[i].stored = j.sides[i].draft.Read(j.ctx.Base)
	}
}

// merge applies the changes to one key, and emits what follows from them.
func (j *asofJoin) merge(changes []windowChange) error {
	left, right := &j.sides[0], &j.sides[1]
	left.open(j.key)
	right.open(j.key)
	j.was, j.is = j.unmatched, j.unmatched
	needless := j.superseded(changes)
	for i, change := range changes {
		if err := j.rematch(change.place); err != nil {
			return err
		}
		if last := right.passTo(change.place); last != nil {
			_, j.was = state.SplitRow(last)
			j.is = j.was
		}
		if j.changes.isRight(change.place) {
			j.changeRight(change, i >= needless)
		} else if err := j.changeLeft(change); err != nil {
			return err
		}
	}
	return cmp.Or(j.rematch(nil), left.err, right.err)
}

// matchChanged reports whether the left rows at this point of the merge show something else than they did.
func (j *asofJoin) matchChanged() bool {
	return (j.was == nil) != (j.is == nil) || !bytes.Equal(j.was, j.is)
}

// rematch gives stored left rows their new match, up to the next stored right row or a place. Nil is the key's end.
func (j *asofJoin) rematch(until []byte) error {
	left, right := &j.sides[0], &j.sides[1]
	for j.matchChanged() && left.isBefore(until) && left.isBefore(right.place) {
		if err := j.replace(left.place, left.count, left.count); err != nil {
			return err
		}
		left.next()
	}
	return nil
}

func (j *asofJoin) changeRight(change windowChange, keep bool) {
	_, row := state.SplitRow(change.place)
	count := j.sides[1].take(change.place)
	if count > 0 {
		j.was = row
	}
	if count += change.weight; count > 0 {
		j.is = row
	}
	if keep {
		j.store(1, change.place, count)
	}
	if j.matchChanged() {
		j.sides[0].skipTo(change.place)
	}
}

func (j *asofJoin) changeLeft(change windowChange) error {
	j.sides[0].skipTo(change.place)
	count := j.sides[0].take(change.place)
	if !j.isPassed(change.place) {
		j.store(0, change.place, count+change.weight)
	}
	return j.replace(change.place, count, count+change.weight)
}

// replace emits the difference between what a left row showed and what it shows, given its copies then and now.
func (j *asofJoin) replace(place []byte, before, after int64) error {
	_, row := state.SplitRow(place)
	if before == 0 || !j.matchChanged() {
		return j.pair(row, j.is, after-before)
	}
	return cmp.Or(j.pair(row, j.was, -before), j.pair(row, j.is, after))
}

func (j *asofJoin) pair(left, right []byte, weight int64) error {
	if right == nil {
		return nil
	}
	return j.out.join(left, right, weight)
}

func (j *asofJoin) store(side int, place []byte, count int64) {
	if j.ctx.Base == nil {
		return
	}
	if j.sides[side].put(place, count); j.frontier != nil && count != 0 {
		j.set(j.timeOf(place), j.key)
	}
}

// isPassed reports whether no change can come before a place once this step is over.
func (j *asofJoin) isPassed(place []byte) bool {
	return j.frontier != nil && j.timeOf(place) < *j.frontier
}

// superseded counts the changes before the last right row that comes and is passed in this step. They need not be
// stored, since expire drops all that is before that row.
func (j *asofJoin) superseded(changes []windowChange) (count int) {
	for i := 0; i < len(changes) && j.isPassed(changes[i].place); i++ {
		if changes[i].weight > 0 && j.changes.isRight(changes[i].place) {
			count = i
		}
	}
	return count
}

// expire drops what the frontier has passed, a key at a time.
func (j *asofJoin) expire() error {
	var keys state.Keys
	var earliest []int64
	err := j.ring(func(time int64, key []byte) error {
		if _, added := keys.Number(key, state.Hash(key)); added {
			earliest = append(earliest, time)
		}
		return nil
	})
	if len(earliest) > 0 {
		j.readSides()
	}
	var from []byte
	for i := 0; i < len(earliest) && err == nil; i++ {
		key := keys.At(int32(i))
		from = batch.AppendTimeKey(from[:0], j.kind, earliest[i])
		err = cmp.Or(j.sides[0].drop(key, from, j.floor), j.sides[1].dropAllButLast(key, from, j.floor))
	}
	return err
}

func (j *asofJoin) Seal() ([]*storage.Piece, error) {
	return append(j.seal(), j.sides[0].draft.Seal(), j.sides[1].draft.Seal()), nil
}

func (j *asofJoin) Bytes() int {
	return j.sides[0].draft.Bytes() + j.sides[1].draft.Bytes() + j.changes.bytes() + j.bytes()
}
