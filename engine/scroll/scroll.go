// Package scroll moves over the rows of a result as FETCH and MOVE do.
//
// Rows are numbered from 1. The position is 0 before the first, and one more than their number after the last.
package scroll

import (
	"math"
	"slices"
	"sort"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/exec/budget"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var errForwardOnly = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
	Hintf("Declare it with SCROLL option to enable backward scan.")

// Rows is a result and a position in it.
type Rows struct {
	// Next returns the result's next batch, whose weights are all 1, or nil at its end.
	Next func() (*batch.Batch, error)
	// Memory, if set, is charged for keeping every row, and lets the position go back. Otherwise one batch is kept.
	Memory *budget.Holding

	kept           []page
	position, read int64
	ended          bool
}

// page is a batch, and how many rows come before it.
type page struct {
	*batch.Batch
	before int64
}

// Emit takes rows. A nil one has them passed over.
type Emit func(*batch.Batch) error

// Fetch moves, and returns how many rows it has emitted, or would have.
func (r *Rows) Fetch(direction pg.FetchDirection, count int64, emit Emit) (int64, error) {
	switch {
	case direction == pg.FetchDirection_FETCH_ABSOLUTE:
		return r.absolute(count, emit)
	case count == 0:
		return r.again(emit)
	case direction == pg.FetchDirection_FETCH_RELATIVE:
		return r.relative(count, emit)
	case direction == pg.FetchDirection_FETCH_BACKWARD:
		return r.step(-count, emit)
	}
	return r.step(count, emit)
}

func (r *Rows) absolute(row int64, emit Emit) (int64, error) {
	if row < 0 {
		if _, err := r.forward(math.MaxInt64, nil); err != nil {
			return 0, err
		}
		return r.relative(row, emit)
	}
	if _, err := r.step(max(row-1, 0)-r.position, nil); err != nil || row == 0 {
		return 0, err
	}
	return r.forward(1, emit)
}

func (r *Rows) relative(distance int64, emit Emit) (int64, error) {
	last := max(min(distance, 1), -1)
	if _, err := r.step(distance-last, nil); err != nil {
		return 0, err
	}
	return r.step(last, emit)
}

// again gives the current row, if there is one.
func (r *Rows) again(emit Emit) (int64, error) {
	switch {
	case r.position == 0 || r.position > r.read:
		return 0, nil
	case emit == nil:
		return 1, nil
	}
	return r.absolute(r.position, emit)
}

func (r *Rows) step(distance int64, emit Emit) (int64, error) {
	if distance < 0 {
		return r.backward(-distance, emit)
	}
	return r.forward(distance, emit)
}

func (r *Rows) forward(count int64, emit Emit) (done int64, _ error) {
	for done < count {
		if err := r.readTo(r.position + 1); err != nil {
			return done, err
		}
		if r.position >= r.read {
			r.position = r.read + 1
			break
		}
		p := r.pageOf(r.position + 1)
		start := r.position - p.before
		n := min(count-done, int64(p.Len())-start)
		r.position, done = r.position+n, done+n
		if emit == nil {
			continue
		}
		if err := emit(p.Keep(batch.AllRows(p.Len())[start : start+n])); err != nil {
			return done, err
		}
	}
	return done, nil
}

func (r *Rows) backward(count int64, emit Emit) (done int64, _ error) {
	if r.Memory == nil {
		return 0, errForwardOnly
	}
	for done < count {
		if r.position <= 1 {
			r.position = 0
			break
		}
		p := r.pageOf(r.position - 1)
		end := r.position - 1 - p.before
		n := min(count-done, end)
		r.position, done = r.position-n, done+n
		if emit == nil {
			continue
		}
		rows := slices.Clone(batch.AllRows(p.Len())[end-n : end])
		slices.Reverse(rows)
		if err := emit(p.Take(rows)); err != nil {
			return done, err
		}
	}
	return done, nil
}

func (r *Rows) pageOf(row int64) page {
	return r.kept[sort.Search(len(r.kept), func(i int) bool { return r.kept[i].before >= row })-1]
}

func (r *Rows) readTo(row int64) error {
	for r.read < row && !r.ended {
		b, err := r.Next()
		if r.ended = b == nil; r.ended {
			return err
		}
		if r.Memory == nil {
			r.kept = r.kept[:0]
		} else if err := r.Memory.Add(b.Bytes()); err != nil {
			return pgerr.From(err).Hintf("A SCROLL cursor keeps the rows that it has passed. Declare it NO SCROLL.")
		}
		r.kept, r.read = append(r.kept, page{b, r.read}), r.read+int64(b.Len())
	}
	return nil
}
