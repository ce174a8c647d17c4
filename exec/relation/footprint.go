package relation

import (
	"bytes"
	"cmp"
	"context"

	"github.com/millrace-db/millrace/storage"
)

// Footprint is the keys of one collection that have been looked for, whether or not they were there. The zero value
// is empty.
type Footprint struct{ spans map[spanKey]bool }

// spanKey is a span in a form that compares. An empty bound is no bound, so the zero value is all keys.
type spanKey struct {
	from, to string
	exact    bool
}

// Add takes in the keys of an extent.
func (f *Footprint) Add(e Extent) {
	for _, s := range e.spans {
		f.add(spanKey{string(s.from), string(s.to), s.exact})
	}
}

// AddKey takes in the key of one keyed row.
func (f *Footprint) AddKey(key []byte) { f.add(spanKey{from: string(key), exact: true}) }

func (f *Footprint) add(s spanKey) {
	switch everything := (spanKey{}); {
	case f.spans[everything]:
	case f.spans == nil || s == everything:
		f.spans = map[spanKey]bool{s: true}
	default:
		f.spans[s] = true
	}
}

// Differs reports whether two versions of the collection differ within the footprint.
func (f *Footprint) Differs(ctx context.Context, a, b storage.Reader) (bool, error) {
	if a.SharesRuns(b) {
		return false, nil
	}
	for s := range f.spans {
		if differs, err := s.differs(ctx, a, b); differs || err != nil {
			return differs, err
		}
	}
	return false, nil
}

func (s spanKey) differs(ctx context.Context, a, b storage.Reader) (bool, error) {
	from, to := bound(s.from), bound(s.to)
	if s.exact {
		inA, foundA, errA := a.Get(from, len(from))
		inB, foundB, errB := b.Get(from, len(from))
		return foundA != foundB || !bytes.Equal(inA, inB), cmp.Or(errA, errB)
	}
	for inA, inB := a.Scan(from, to), b.Scan(from, to); ctx.Err() == nil; {
		if moreA, moreB := inA.Next(), inB.Next(); !moreA || !moreB {
			return moreA != moreB, cmp.Or(inA.Err(), inB.Err())
		}
		if !bytes.Equal(inA.Key(), inB.Key()) || !bytes.Equal(inA.Value(), inB.Value()) {
			return true, nil
		}
	}
	return false, context.Cause(ctx)
}

func bound(key string) []byte {
	if key == "" {
		return nil
	}
	return []byte(key)
}
