package relation

import (
	"bytes"
	"context"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/storage"
)

func (s *scanner) readAll(all []span) error {
	for _, keys := range all {
		if err := s.read(keys); err != nil {
			return err
		}
	}
	if b := s.cursor.Rest(); b != nil {
		return s.emit(b)
	}
	return nil
}

// ScanAll emits every row and column of a relation.
func ScanAll(rows storage.Reader, relation *catalog.Object, emit func(*batch.Batch) error) error {
	return ScanBelow(rows, relation, nil, emit)
}

// ScanBelow is ScanAll for the entries before a key, unless that is nil.
func ScanBelow(rows storage.Reader, relation *catalog.Object, key []byte, emit func(*batch.Batch) error) error {
	columns := make([]int, len(relation.Columns))
	for i := range columns {
		columns[i] = i
	}
	s := scanner{rows: rows, cursor: NewCursor(relation, columns), size: batch.Size, emit: emit}
	return s.readAll([]span{{to: key}})
}

// Count returns how many rows a relation has.
func Count(ctx context.Context, rows storage.Reader, relation *catalog.Object) (count int64, _ error) {
	s := scanner{rows: rows, cursor: NewCursor(relation, nil), size: batch.Size, emit: func(b *batch.Batch) error {
		for _, weight := range b.Weights {
			count += weight
		}
		return context.Cause(ctx)
	}}
	err := s.readAll([]span{{}})
	return count, err
}

// span is the keys from one to another, or just the first if it is exact.
type span struct {
	from, to []byte
	exact    bool
}

type scanner struct {
	rows     storage.Reader
	cursor   *Cursor
	backward bool
	// size is that of the next batch.
	size int
	emit func(*batch.Batch) error
}

func (s *scanner) read(keys span) error {
	if keys.exact {
		value, found, err := s.rows.Get(keys.from, len(keys.from))
		if found {
			s.cursor.Add(keys.from, value)
		}
		return err
	}
	open := s.rows.Scan
	if s.backward {
		open = s.rows.ScanBackward
	}
	for entries := open(keys.from, keys.to); ; s.size = min(2*s.size, batch.Size) {
		b, err := s.cursor.Next(entries, s.size)
		if b == nil {
			return err
		}
		if err := s.emit(b); err != nil {
			return err
		}
	}
}

// spans returns where the rows in a range can be. A bound that fails to evaluate narrows nothing: the
// condition that it came from will raise the error, if it is one.
func spans(layout catalog.Layout, r *physical.KeyRange, env *expr.Env) []span {
	if r == nil {
		return []span{{}}
	}
	bounds := boundEncoder{layout: layout, env: env}
	prefixes := [][]byte{nil}
	for column, values := range r.Equal {
		prefix := prefixes[0]
		prefixes = prefixes[:0]
		for _, value := range values {
			key := bounds.extend(prefix, column, value)
			if key == nil {
				return []span{bounds.between(prefix, column, nil, nil)}
			}
			prefixes = append(prefixes, key)
		}
	}
	slices.SortFunc(prefixes, bytes.Compare)
	var found []span
	for _, prefix := range slices.CompactFunc(prefixes, bytes.Equal) {
		if len(r.Equal) == len(layout.Key) && layout.Form == catalog.Keyed {
			found = append(found, span{from: prefix, exact: true})
		} else {
			found = append(found, bounds.between(prefix, len(r.Equal), r.Low, r.High))
		}
	}
	return found
}

type boundEncoder struct {
	layout catalog.Layout
	env    *expr.Env
	keys   batch.Packed
}

// extend returns the prefix followed by a value of a key column, or nil if there is no such value.
func (e *boundEncoder) extend(prefix []byte, column int, value *expr.Expr) []byte {
	if value == nil {
		return nil
	}
	v, err := e.evaluate(value)
	if err != nil {
		return nil
	}
	e.keys.EncodeKeys([]*batch.Vector{v}, []batch.Order{e.layout.Order(column)}, 1)
	return slices.Concat(prefix, e.keys.At(0))
}

func (e *boundEncoder) evaluate(value *expr.Expr) (*batch.Vector, error) {
	if value.Op == expr.Parameter {
		return e.env.Parameters[value.Index], nil
	}
	return expr.Scalar(e.env, value)
}

func (e *boundEncoder) between(prefix []byte, column int, low, high *expr.Expr) span {
	if e.layout.Order(column).Descending {
		low, high = high, low
	}
	s := span{from: prefix, to: state.PrefixEnd(prefix)}
	if key := e.extend(prefix, column, low); key != nil {
		s.from = key
	}
	if key := e.extend(prefix, column, high); key != nil {
		s.to = state.PrefixEnd(key)
	}
	return s
}
