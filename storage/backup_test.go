package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func backUp(ctx context.Context, s *Snapshot, out io.Writer) error {
	b, err := NewBackup(s, out)
	for _, owner := range s.Owners() {
		err = errors.Join(err, b.Add(ctx, owner))
	}
	return errors.Join(err, b.Finish())
}

func leaveAsItIs(*Store) error { return nil }

// layered returns a snapshot with overwritten, deleted and trimmed keys, and a value of the given size.
func layered(t *testing.T, keys, largest int) *Snapshot {
	s, err := Open(t.TempDir(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	key := func(i int) []byte { return fmt.Appendf(nil, "%08d", i) }
	large := make([]byte, largest)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	for round := 1; round <= 3; round++ {
		w, other := NewWriter(ID{1, 0}), NewWriter(ID{2, uint32(round)})
		for i := 0; i < keys; i += round {
			if round == 3 {
				w.Delete(key(i), 8)
			} else {
				w.Put(key(i), 8, key(i*round))
			}
		}
		other.Put(nil, 0, large)
		changes := Changes{Pieces: []*Piece{w.Finish(), other.Finish()}, Trim: map[ID][]byte{{1, 0}: key(keys / 2)}}
		if err := s.Stage(changes).Commit(); err != nil {
			t.Fatal(err)
		}
	}
	return s.Committed()
}

func listing(t *testing.T, s *Snapshot) (all []string) {
	for _, owner := range s.Owners() {
		for _, slot := range s.Slots(owner) {
			entries := s.Read(ID{owner, slot}).Scan(nil, nil)
			for entries.Next() {
				value, _, err := s.Read(ID{owner, slot}).Get(entries.Key(), len(entries.Key()))
				if err != nil || !bytes.Equal(value, entries.Value()) {
					t.Fatalf("looking up %q: %v", entries.Key(), err)
				}
				all = append(all, fmt.Sprint(owner, slot, string(entries.Key()), string(value)))
			}
		}
	}
	return append(all, fmt.Sprint("epoch ", s.Epoch()))
}

func TestRestoreGivesTheSnapshotBack(t *testing.T) {
	original, dir := layered(t, 20_000, 5<<20), t.TempDir()
	var backup bytes.Buffer
	err := errors.Join(backUp(t.Context(), original, &backup), Restore(t.Context(), dir, &backup, leaveAsItIs))
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if got, want := listing(t, s.Committed()), listing(t, original); !slices.Equal(got, want) {
		t.Errorf("got %d entries, which are not the %d of the original", len(got), len(want))
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := backUp(cancelled, original, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled backup: %v", err)
	}
}

func TestBadBackupsAreRefused(t *testing.T) {
	var backup bytes.Buffer
	if err := backUp(t.Context(), layered(t, 10, 10), &backup); err != nil {
		t.Fatal(err)
	}
	whole := backup.String()
	flipped := func(i int) string { return whole[:i] + string([]byte{whole[i] ^ 1}) + whole[i+1:] }
	for i := range len(whole) {
		for _, bad := range []string{whole[:i], flipped(i)} {
			if _, err := CheckBackup(strings.NewReader(bad)); err == nil {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
	dir := filepath.Join(t.TempDir(), "data")
	for want, bad := range map[string]string{
		"is empty":              "",
		"not a Millrace backup": "PGDMP",
		"format version 2":      strings.Replace(whole, "format 1", "format 2", 1),
		"cut short":             whole[:len(whole)-1],
		"a checksum fails":      flipped(len(whole) / 2),
		"more after its end":    whole + whole,
	} {
		err := Restore(t.Context(), dir, strings.NewReader(bad), leaveAsItIs)
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and left %v, want %q", err, left, want)
		}
	}
	if err := Restore(t.Context(), dir, strings.NewReader(whole), leaveAsItIs); err != nil {
		t.Fatal(err)
	}
	own := filepath.Join(t.TempDir(), "restoring", "photos")
	if err := os.MkdirAll(own, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, taken := range []string{dir, filepath.Join(own, "..", "..")} {
		err := Restore(t.Context(), taken, strings.NewReader(whole), leaveAsItIs)
		if err == nil || !strings.Contains(err.Error(), "is not empty") {
			t.Errorf("into %s: %v", taken, err)
		}
	}
}
