package run

import (
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestBufferSorts uses keys that tie in every way that eight bytes padded with zeros can.
func TestBufferSorts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shared := range []int{0, 7, 8, 30, 100} {
		var b Buffer
		want := map[string]string{}
		for i := range 5000 {
			key := strings.Repeat("p", shared)
			for range random.IntN(12) {
				key += []string{"\x00", "\x00", "\x00", "\xff"}[random.IntN(4)]
			}
			want[key] = strconv.Itoa(i)
			if b.Add(&Entry{Key: []byte(key), Value: []byte(want[key])}); random.IntN(1500) == 0 {
				b.View()
			}
		}
		var s Scanner
		var keys []string
		for s.AddView(b.View(), nil, nil); s.Next(); {
			if keys = append(keys, string(s.Key())); string(s.Entry().Value) != want[string(s.Key())] {
				t.Fatalf("key %x does not have its last value", s.Key())
			}
		}
		if !slices.Equal(keys, slices.Sorted(maps.Keys(want))) {
			t.Errorf("keys that share %d bytes are out of order", shared)
		}
	}
}

func TestBufferKeepsFewLevels(t *testing.T) {
	var b Buffer
	for n := uint(1); n < 5000; n++ {
		if b.Add(&Entry{Key: []byte(strconv.Itoa(int(n)))}); len(b.View().levels) > bits.Len(n) {
			t.Fatalf("%d entries are in %d levels", n, len(b.View().levels))
		}
	}
}
