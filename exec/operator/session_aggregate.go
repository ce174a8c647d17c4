package operator

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// sessionAggregation is an aggregation whose groups are sessions, which merge when a row bridges them:
//
//	Δout = f(S₁ + … + Sₙ + Δin) − f(S₁) − … − f(Sₙ)    for the sessions Sᵢ that new rows join
//
// or, on close, f(S) once the frontier has passed the end of S. A step's rows are first added up in slices one
// gap long, whose rows are sure to share a session.
//
// State: partition, key, end → start, the key's spelling and the accumulators; and an alarm at each end.
// Cost: one hash lookup for each row, and one seek for each key of a step.
type sessionAggregation struct {
	uncached
	*alarms
	spec *physical.SessionAggregate
	node *physical.Node
	emit Emit
	// slices is keyed by the session's key and then the slice, and spans gives the times of the rows in each.
	slices *groups
	spans  []timegrid.Window
	stored *storage.Draft

	// totals has no keys. It holds the accumulators of the sessions in shown, and of those being put together.
	totals       *groups
	shown        relation.Gatherer
	shownNumbers []int32
	shownKeys    state.Arena

	pieces       []sessionPiece
	entry, value []byte
}

// sessionPiece is a slice or a stored session.
type sessionPiece struct {
	timegrid.Window
	// stored is nil for a slice.
	stored *storedSession
	slice  int32
}

type storedSession struct {
	timegrid.Window
	entry, spelling, accumulators []byte
}

func newSessionAggregate(ctx *Context, n *physical.Node, op *physical.SessionAggregate, emit Emit) (Operator, error) {
	s := &sessionAggregation{
		alarms: newAlarms(ctx, n, n.Slot+1), spec: op, node: n, emit: emit, stored: storage.NewDraft(ctx.collection(n.Slot)),
	}
	sums := &physical.Aggregate{Phase: physical.Whole, Calls: op.Calls, AppendOnly: true}
	sums.Key = append(slices.Clip(op.Key), len(n.Inputs[0].Columns))
	var slicesErr, totalsErr error
	s.slices, slicesErr = newGroups(ctx, n, sums)
	s.totals, totalsErr = newGroups(ctx, n, sums)
	return s, cmp.Or(slicesErr, totalsErr)
}

// sessionEnd returns where a session ends if a row is its last. An infinity stays one.
func sessionEnd(time, gap int64) int64 {
	if end, err := types.Timestamp(time).Add(types.Interval{Micros: gap}); err == nil {
		return int64(end)
	}
	return types.TimestampInfinity
}

func (s *sessionAggregation) Push(_ int, b *batch.Batch) error {
	times, numbers := batch.Fixed[int64](b.Columns[s.spec.Time]), make([]int64, b.Len())
	for row, time := range times {
		numbers[row], _ = types.FloorDivide(time, s.spec.Gap)
	}
	b = &batch.Batch{Columns: append(slices.Clip(b.Columns), batch.Of(numbers...)), Weights: b.Weights}
	groups := s.slices.assign(b)
	for row, group := range groups {
		if int(group) == len(s.spans) {
			s.spans = append(s.spans, timegrid.Window{Start: times[row], End: times[row]})
		}
		span := &s.spans[group]
		span.Start, span.End = min(span.Start, times[row]), max(span.End, times[row])
	}
	s.slices.add(b, groups)
	return nil
}

// sliceBytes is the length of a slice's number at the end of a key, and of its spelling.
const sliceBytes = 9

func (s *sessionAggregation) keyOf(slice int32) []byte {
	key := s.slices.keys.At(slice)
	return key[:len(key)-sliceBytes]
}

func (s *sessionAggregation) Flush() error {
	stored := s.stored.Read(s.ctx.Base)
	order := state.ByTime.Sort(&s.slices.keys, slices.Clone(batch.AllRows(len(s.spans))))
	for start, end := 0, 1; end <= len(order); end++ {
		if end == len(order) || !bytes.Equal(s.keyOf(order[start]), s.keyOf(order[end])) {
			if err := s.absorb(stored, order[start:end]); err != nil {
				return err
			}
			start = end
		}
	}
	s.slices.reset()
	s.spans, stored = s.spans[:0], s.stored.Read(s.ctx.Base)
	if err := s.ring(func(end int64, key []byte) error { return s.close(stored, end, key) }); err != nil {
		return err
	}
	return s.emitShown()
}

// absorb merges the slices of one key, given in order, with each other and with the sessions that they touch.
func (s *sessionAggregation) absorb(stored storage.Reader, numbers []int32) error {
	key := state.ByPartition.Append(nil, s.keyOf(numbers[0]))
	s.pieces = s.pieces[:0]
	for _, slice := range numbers {
		span := timegrid.Window{Start: s.spans[slice].Start, End: sessionEnd(s.spans[slice].End, s.spec.Gap)}
		s.pieces = append(s.pieces, sessionPiece{Window: span, slice: slice})
	}
	reach, near := s.pieces[len(numbers)-1].End, stored.ScanGroup(key, s.entryOf(key, s.pieces[0].Start))
	for near.Next() {
		session := readSession(near.Key(), near.Value())
		if session.Start > reach {
			break
		}
		s.pieces = append(s.pieces, sessionPiece{Window: session.Window, stored: session})
	}
	slices.SortFunc(s.pieces, func(a, b sessionPiece) int { return cmp.Compare(a.Start, b.Start) })
	spelling := s.slices.spelling(numbers[0])
	for rest := s.pieces; len(rest) > 0 && near.Err() == nil; {
		whole, count := rest[0].Window, 1
		for ; count < len(rest) && rest[count].Start <= whole.End; count++ {
			whole.End = max(whole.End, rest[count].End)
		}
		if count > 1 || rest[0].stored == nil {
			if err := s.merge(key, spelling[:len(spelling)-sliceBytes], whole, rest[:count]); err != nil {
				return err
			}
		}
		rest = rest[count:]
	}
	return near.Err()
}

// merge replaces some pieces with the session that they make.
func (s *sessionAggregation) merge(key, spelling []byte, whole timegrid.Window, pieces []sessionPiece) error {
	total := s.newTotal()
	for _, piece := range pieces {
		if piece.stored == nil {
			s.value = s.slices.appendState(s.value[:0], piece.slice)
			s.totals.merge(total, s.value)
			continue
		}
		s.totals.merge(total, piece.stored.accumulators)
		if s.stored.Delete(piece.stored.entry, len(key)); !s.spec.Closes {
			s.showStored(piece.stored, -1)
		}
	}
	closed := s.frontier != nil && whole.End < *s.frontier
	if closed || !s.spec.Closes {
		s.show(spelling, whole, total, 1)
	}
	if !closed && s.ctx.Base != nil {
		s.value = binary.AppendUvarint(binary.AppendVarint(s.value[:0], whole.Start), uint64(len(spelling)))
		s.value = s.totals.appendState(append(s.value, spelling...), total)
		s.stored.Put(s.entryOf(key, whole.End), len(key), s.value)
		s.set(whole.End, key)
	}
	return s.emitIfFull()
}

// close forgets the session of a key that ends at a time, unless it has grown since.
func (s *sessionAggregation) close(stored storage.Reader, end int64, key []byte) error {
	entry := s.entryOf(key, end)
	value, found, err := stored.Get(entry, len(key))
	if !found {
		return err
	}
	if s.stored.Delete(entry, len(key)); s.spec.Closes {
		s.showStored(readSession(entry, value), 1)
	}
	return s.emitIfFull()
}

func (s *sessionAggregation) entryOf(key []byte, end int64) []byte {
	s.entry = batch.AppendTimeKey(append(s.entry[:0], key...), types.TimestampKind, end)
	return s.entry
}

func readSession(entry, value []byte) *storedSession {
	start, n := binary.Varint(value)
	session := &storedSession{entry: entry}
	session.Start, session.End = start, batch.Int8FromKey(entry[len(entry)-sliceBytes:])
	session.spelling, session.accumulators = splitGroup(value[n:])
	return session
}

func (s *sessionAggregation) newTotal() int32 {
	s.totals.resize(len(s.totals.counts) + 1)
	return int32(len(s.totals.counts) - 1)
}

func (s *sessionAggregation) showStored(session *storedSession, weight int64) {
	total := s.newTotal()
	s.totals.merge(total, session.accumulators)
	s.show(session.spelling, session.Window, total, weight)
}

func (s *sessionAggregation) show(spelling []byte, w timegrid.Window, total int32, weight int64) {
	s.value = appendWindow(append(s.value[:0], spelling...), w)
	s.shown.Add(s.shownKeys.At(s.shownKeys.Add(s.value)), weight)
	s.shownNumbers = append(s.shownNumbers, total)
}

// appendWindow appends a start and an end to an encoded row.
func appendWindow(row []byte, w timegrid.Window) []byte {
	row = binary.LittleEndian.AppendUint64(append(row, 1), uint64(w.Start))
	return binary.LittleEndian.AppendUint64(append(row, 1), uint64(w.End))
}

func (s *sessionAggregation) emitIfFull() error {
	if len(s.totals.counts) < batch.Size {
		return nil
	}
	return s.emitShown()
}

func (s *sessionAggregation) emitShown() error {
	defer func() {
		s.totals.reset()
		s.shownNumbers, s.shownKeys = s.shownNumbers[:0], state.Arena{}
	}()
	if s.shown.Len() == 0 {
		return nil
	}
	var failures kernel.Failures
	labels := s.node.Columns[:len(s.spec.Key)+2]
	rows := s.shown.Batch(types.KindsOf(labels), nil)
	rows.Columns = append(rows.Columns, s.totals.results(s.shownNumbers, &failures)...)
	return s.ctx.emitSurviving(labels, rows, failures, s.emit)
}

func (s *sessionAggregation) Seal() ([]*storage.Piece, error) {
	return append(s.seal(), s.stored.Seal()), nil
}

func (s *sessionAggregation) Bytes() int { return s.stored.Bytes() + s.bytes() }
