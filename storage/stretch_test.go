package storage

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// unevenKey rises with n. The keys are of many lengths, and some neighbours differ only far in or by trailing zeros.
func unevenKey(n int) []byte { return append(intKey(n / 5)[5:], make([]byte, n%5*4)...) }

// scattered changes about one key in so many, and deletes a few of those.
func scattered(random *rand.Rand, keys, oneIn int) *Draft {
	draft := NewDraft(table)
	for i := range keys {
		switch key := unevenKey(i); {
		case random.IntN(oneIn) > 0:
		case random.IntN(30) == 0:
			draft.Delete(key, len(key))
		default:
			draft.Put(key, len(key), noise(random.IntN(keys), 40))
		}
	}
	return draft
}

func TestShortCutsAndBoundariesChangeNoScan(t *testing.T) {
	const keys = 20000
	random, s := rand.New(rand.NewPCG(1, 2)), open(t, t.TempDir(), Options{})
	for _, oneIn := range []int{1, 7, 3, 500, 20} {
		commit(t, s, scattered(random, keys, oneIn).Seal())
		snapshot := s.Committed()
		r := scattered(random, keys, 300).Read(snapshot)
		from, to := unevenKey(random.IntN(keys/4)), unevenKey(keys-random.IntN(keys/4))
		var want, got [][]byte
		for it := r.Scan(from, to); it.Next(); {
			want = append(want, it.Value())
		}
		for bytes.Compare(from, to) < 0 {
			end, err := r.Boundary(from, 50<<10)
			if check(t, err); end == nil || bytes.Compare(end, to) > 0 {
				end = to
			}
			check(t, r.Preload(from, end))
			for it := r.Scan(from, end); it.Next(); {
				got = it.AppendValues(append(got, it.Value()), len(got)+random.IntN(200))
				if !bytes.Equal(it.Value(), got[len(got)-1]) {
					t.Fatal("the iterator is not at the last value appended")
				}
			}
			from = end
		}
		if snapshot.Release(); !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("got %d values, which are not the %d wanted", len(got), len(want))
		}
	}
}
