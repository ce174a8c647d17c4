package relation

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/storage"
)

// Scan emits the rows of a table or view that a scan asks for, in stored order.
func Scan(
	rows storage.Reader,
	relation *catalog.Object,
	scan *physical.Scan,
	env *expr.Env,
	emit func(*batch.Batch) error,
) error {
	cursor := NewCursor(relation, scan.Columns)
	for _, s := range spans(relation.Layout, scan.Range, env) {
		if err := s.read(rows, cursor, emit); err != nil {
			return err
		}
	}
	if b := cursor.Rest(); b != nil {
		return emit(b)
	}
	return nil
}

// span is the keys from one to another, or just the first if it is exact.
type span struct {
	from, to []byte
	exact    bool
}

func (s span) read(rows storage.Reader, cursor *Cursor, emit func(*batch.Batch) error) error {
	if s.exact {
		value, found, err := rows.Get(s.from, len(s.from))
		if found {
			cursor.Add(s.from, value)
		}
		return err
	}
	for entries := rows.Scan(s.from, s.to); ; {
		b, err := cursor.Next(entries, batch.Size)
		if b == nil {
			return err
		}
		if err := emit(b); err != nil {
			return err
		}
	}
}

// spans returns where the rows in a range can be. A bound that fails to evaluate narrows nothing: the
// condition that it came from will raise the error, if it is one.
func spans(layout catalog.Layout, r *physical.KeyRange, env *expr.Env) []span {
	whole := []span{{}}
	if r == nil {
		return whole
	}
	bounds := boundEncoder{layout: layout, env: env}
	prefixes := [][]byte{nil}
	for column, values := range r.Equal {
		prefix := prefixes[0]
		prefixes = prefixes[:0]
		for _, value := range values {
			key := bounds.extend(prefix, column, value)
			if key == nil {
				return whole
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

func (e *boundEncoder) order(column int) batch.Order {
	if column >= len(e.layout.Orders) {
		return batch.Order{}
	}
	return e.layout.Orders[column]
}

// extend returns the prefix followed by a value of a key column, or nil if there is no such value.
func (e *boundEncoder) extend(prefix []byte, column int, value *expr.Expr) []byte {
	if value == nil {
		return nil
	}
	v, err := expr.Scalar(e.env, value)
	if err != nil {
		return nil
	}
	e.keys.EncodeKeys([]*batch.Vector{v}, []batch.Order{e.order(column)}, 1)
	return slices.Concat(prefix, e.keys.At(0))
}

func (e *boundEncoder) between(prefix []byte, column int, low, high *expr.Expr) span {
	if e.order(column).Descending {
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
