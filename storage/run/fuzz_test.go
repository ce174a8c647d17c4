package run

import (
	"bytes"
	"maps"
	"slices"
	"testing"
)

// FuzzBlocks checks that any entries come back from their blocks, and from the descriptor of a run that fits in one.
// Damaged bytes never reach these decoders, since package disk checks their sums.
func FuzzBlocks(f *testing.F) {
	f.Add([]byte("a=1,b,=empty key,c="), uint16(1))
	f.Add([]byte("ab=x,abc=y,b=z"), uint16(127))
	f.Add([]byte("k=compressible,l,m=\x00\xff"), uint16(blockBytes/10))
	f.Fuzz(func(t *testing.T, text []byte, stretch uint16) {
		if len(text)*int(stretch) > 4<<20 {
			t.Skip()
		}
		entries := map[string]Entry{}
		for i, field := range bytes.Split(text, []byte(",")) {
			key, value, isLive := bytes.Cut(field, []byte("="))
			key, value = bytes.Repeat(key, 1+int(stretch)%200), bytes.Repeat(value, int(stretch))
			entries[string(key)] = Entry{Key: key, Value: value, Group: i % (len(key) + 1), Tombstone: !isLive}
		}
		var want []Entry
		var b Builder
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			want = append(want, entries[key])
			b.Add(&want[len(want)-1])
		}
		r := b.Finish()
		expectEntries(t, r, want)
		if r.RawBytes > inlineBytes {
			return
		}
		saved, err := r.Save(nil)
		if err == nil {
			r, err = Decode(saved.Descriptor)
		}
		if err != nil {
			t.Fatal(err)
		}
		expectEntries(t, r, want)
	})
}

func expectEntries(t *testing.T, r *Run, want []Entry) {
	t.Helper()
	same := func(a, b Entry) bool {
		return bytes.Equal(a.Key, b.Key) && bytes.Equal(a.Value, b.Value) && a.Group == b.Group && a.Tombstone == b.Tombstone
	}
	cache := NewCache(nil, 1<<20)
	var s Scanner
	var scanned []Entry
	for s.AddRun(cache, r, nil); s.Next(); {
		scanned = append(scanned, *s.Entry())
	}
	if s.Err != nil || !slices.EqualFunc(scanned, want, same) {
		t.Fatalf("a scan gives %d entries for %d, or other ones: %v", len(scanned), len(want), s.Err)
	}
	for _, e := range want {
		if got, found, err := r.Get(cache, e.Key, HashGroup(e.Key[:e.Group])); err != nil || !found || !same(got, e) {
			t.Fatalf("the key %.40q is not found as it was written: %v", e.Key, err)
		}
	}
}
