package run

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDirectoryFindsTheFirstBlockThatReachesAKey(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomKey := func(prefix []byte) []byte {
		for range random.IntN(14) {
			prefix = append(slices.Clip(prefix), []byte{0, 0, 0, 1, 255}[random.IntN(5)])
		}
		return prefix
	}
	for range 200 {
		prefix, keys := randomKey(nil), make([][]byte, 1+random.IntN(10*minLeadBlocks))
		for i := range keys {
			keys[i] = randomKey(prefix)
		}
		slices.SortFunc(keys, bytes.Compare)
		keys = slices.CompactFunc(keys, bytes.Equal)
		blocks := make(index, len(keys))
		for i, key := range keys {
			blocks[i].Last = key
		}
		d := newDirectory(blocks)
		for _, key := range append(slices.Clone(keys), randomKey(nil), randomKey(prefix), randomKey(prefix), nil) {
			if before, _ := slices.BinarySearchFunc(keys, key, bytes.Compare); len(d.from(key)) != len(keys)-before {
				t.Fatalf("%d blocks reach %x, not %d, in %x", len(d.from(key)), key, len(keys)-before, keys)
			}
		}
	}
}
