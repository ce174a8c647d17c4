package bytesort

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// TestSortEqualsComparing has keys that share prefixes of each length, end in zeros and repeat.
func TestSortEqualsComparing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		n, prefix := random.IntN(1+random.IntN(2000)), strings.Repeat("p", random.IntN(80))
		keys, ranks, refs := make([]string, n), make([]uint64, n), make([]int32, n)
		for i := range keys {
			keys[i], ranks[i], refs[i] = prefix, random.Uint64N(3)<<40, int32(i)
			for range random.IntN(12) {
				keys[i] += string("\x00\x01a"[random.IntN(3)])
			}
		}
		order := func(x, y int32) int { return cmp.Or(cmp.Compare(ranks[x], ranks[y]), cmp.Compare(keys[x], keys[y])) }
		want := slices.Clone(refs)
		slices.Reverse(want)
		slices.SortStableFunc(want, order)
		want = slices.CompactFunc(want, func(x, y int32) bool { return order(x, y) == 0 })

		got := Sort(refs, func(r int32) uint64 { return ranks[r] }, func(r int32) []byte { return []byte(keys[r]) })
		if !slices.Equal(got, want) {
			t.Fatalf("%d keys after a prefix of %d sort as %v, not %v", n, len(prefix), got, want)
		}
	}
}
