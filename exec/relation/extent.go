package relation

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/storage"
)

// firstOrderedBatch is the size of the first batch of a scan that a LIMIT may stop. The later ones double.
const firstOrderedBatch = 16

// Extent is the rows of a table, view or index that a scan asks for, or a part of them. Any goroutine may read it
// while its snapshot is held.
type Extent struct {
	rows  storage.Reader
	store *catalog.Object
	scan  *physical.Scan
	spans []span
}

// NewExtent returns all the rows that a scan asks for.
func NewExtent(rows storage.Reader, store *catalog.Object, scan *physical.Scan, env *expr.Env) Extent {
	all := spans(store.Layout, scan.Range, env)
	if scan.Backward {
		slices.Reverse(all)
	}
	return Extent{rows, store, scan, all}
}

// Read emits the rows in stored order or its reverse.
func (e Extent) Read(emit func(*batch.Batch) error) error {
	s := scanner{rows: e.rows, cursor: NewCursor(e.store, e.scan.Columns), backward: e.scan.Backward, emit: emit}
	if s.size = batch.Size; len(e.scan.Order.Key) > 0 {
		s.size = firstOrderedBatch
	}
	return s.readAll(e.spans)
}

// Preload lets the cache keep the rows, if it has room to spare.
func (e Extent) Preload() error {
	for _, s := range e.spans {
		if s.exact {
			continue
		}
		if err := e.rows.Preload(s.from, s.to); err != nil {
			return err
		}
	}
	return nil
}

// Empty reports whether the extent covers no keys.
func (e Extent) Empty() bool { return len(e.spans) == 0 }

// Cut divides the extent of a forward scan after about so many bytes of entries. The rest may be empty.
func (e Extent) Cut(rawBytes int) (first, rest Extent, _ error) {
	for i, s := range e.spans {
		if s.exact {
			continue
		}
		key, err := e.rows.Boundary(s.from, rawBytes)
		if err != nil {
			return first, rest, err
		}
		if key != nil && (s.to == nil || bytes.Compare(key, s.to) < 0) {
			first, rest = e, e
			first.spans = append(e.spans[:i:i], span{from: s.from, to: key})
			rest.spans = append([]span{{from: key, to: s.to}}, e.spans[i+1:]...)
			return first, rest, nil
		}
	}
	return e, Extent{}, nil
}
