package storage

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestOpenRefuses(t *testing.T) {
	for _, c := range []struct{ file, contents, message string }{
		{"FORMAT", "millrace store format 2\n", "has format version 2"},
		{"FORMAT", "something else", "is not a Millrace store"},
		{"notes.txt", "", "is not a Millrace store"},
	} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.contents), 0o600))
		_, err := Open(dir, Options{})
		wantCode(t, err, pgerr.ObjectNotInPrerequisiteState)
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || !strings.Contains(err.Error(), c.message) {
			t.Errorf("with %s: got %q, leaving %d files; want %q", c.file, err, len(entries), c.message)
		}
	}
}

func TestOpenRefusesSecondUser(t *testing.T) {
	dir := t.TempDir()
	open(t, dir, Options{})
	for range 2 { // The first to be refused must leave the lock alone.
		_, err := Open(dir, Options{})
		wantCode(t, err, pgerr.ObjectInUse)
	}
}

func TestCloseUnlocksWhileProgramsStart(t *testing.T) {
	dir := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	var starters sync.WaitGroup
	defer starters.Wait()
	defer stop()
	for range 4 {
		starters.Go(func() {
			for ctx.Err() == nil {
				_ = exec.Command(filepath.Join(dir, "missing")).Run() // It forks before it fails.
			}
		})
	}
	for range 10 {
		check(t, open(t, dir, Options{}).Close())
	}
}

func TestOpenRemovesEmptyLogs(t *testing.T) {
	dir := t.TempDir()
	check(t, open(t, dir, Options{}).Close())
	for _, name := range []string{"00009.mem", "000009.vlog"} {
		check(t, os.WriteFile(filepath.Join(dir, "badger", name), nil, 0o600))
	}
	commit(t, open(t, dir, Options{}), rows(table, 0, 100, 100))
}

// damage flips a bit wherever the store's files hold some bytes.
func damage(t *testing.T, dir string, target []byte) {
	files, err := filepath.Glob(filepath.Join(dir, "badger", "*"))
	check(t, err)
	flipped := append([]byte{target[0] ^ 1}, target[1:]...)
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(t, err)
		check(t, os.WriteFile(file, bytes.ReplaceAll(data, target, flipped), 0o600))
	}
}

func TestCorruptBlock(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	commit(t, s, rows(table, 0, 1000, 100))
	check(t, s.Close())
	// Badger cuts its last log short at a damaged entry, so this block is either wrong or missing.
	damage(t, dir, noise(500, 100))

	r := read(t, open(t, dir, Options{}), table)
	_, _, err := r.Get(intKey(500), 8)
	wantCode(t, err, pgerr.DataCorrupted)
	for _, it := range []*Iterator{r.Scan(nil, nil), r.ScanGroup(intKey(500), nil)} {
		for it.Next() {
			continue
		}
		wantCode(t, it.Err(), pgerr.DataCorrupted)
	}
}

func TestCorruptBlockInOlderLog(t *testing.T) {
	dir := t.TempDir()
	for i := range 2 {
		s := open(t, dir, Options{})
		commit(t, s, rows(table, i*1000, i*1000+1000, 100))
		check(t, s.Close())
	}
	damage(t, dir, noise(500, 100))

	s := open(t, dir, Options{})
	_, _, err := read(t, s, table).Get(intKey(500), 8)
	wantCode(t, err, pgerr.DataCorrupted)
	if n := count(t, read(t, s, table).Scan(intKey(800), nil)); n != 1200 {
		t.Errorf("read %d rows after the damage, want 1200", n)
	}
	for range tooManyRuns + 2 { // Merges that fail must not hold up commits.
		commit(t, s, rows(table, 0, 1000, 100))
	}
}

func TestCorruptDescriptor(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	commit(t, s, rows(table, 0, 1, 100))
	check(t, s.Close())
	damage(t, dir, noise(0, 100))
	_, err := Open(dir, Options{})
	wantCode(t, err, pgerr.DataCorrupted)
}

func TestDiskFull(t *testing.T) {
	var free atomic.Int64
	free.Store(50 << 20) // and as much again in ballast
	s := open(t, t.TempDir(), Options{FreeSpace: func() (int64, error) { return free.Load(), nil }})
	piece := rows(table, 0, 10_000, 100)
	wantCode(t, s.Stage(Changes{Pieces: []*Piece{piece}}).Commit(), pgerr.DiskFull)
	s.Rollback()
	if !read(t, s, table).Empty() {
		t.Error("a failed commit is visible")
	}
	check(t, s.Stage(Changes{Pieces: []*Piece{rows(ID{Owner: 2}, 0, 1, 10)}, Drop: []uint64{3}}).Commit())

	free.Store(1 << 30)
	commit(t, s, piece)
	if n := count(t, read(t, s, table).Scan(nil, nil)); n != 10_000 {
		t.Errorf("got %d rows from a piece staged again", n)
	}
}

func TestCommitMisuse(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	first, second := s.Stage(Changes{}), s.Stage(Changes{})
	wantCode(t, second.Commit(), pgerr.InternalError)
	check(t, first.Commit())
	wantCode(t, first.Commit(), pgerr.InternalError)
	check(t, s.Close())
	wantCode(t, second.Commit(), pgerr.AdminShutdown)
}

func TestExtremeSizes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir, Options{})
	longKey := append([]byte{1}, noise(1, 3<<20)...)
	want := map[string][]byte{"": {}, "\x00": noise(2, 33<<20), string(longKey): noise(3, 1<<20)}
	d := NewDraft(table)
	for key, value := range want {
		d.Put([]byte(key), 0, value)
	}
	piece := d.Seal()
	other := ID{Owner: 2}
	w := NewWriter(other)
	w.Put([]byte{0}, 0, nil)
	w.Put(longKey, 0, nil)
	check(t, s.Stage(Changes{Pieces: []*Piece{piece, w.Finish()}, Trim: map[ID][]byte{other: longKey}}).Commit())
	check(t, s.Close())

	s = open(t, dir, Options{})
	for key, wantValue := range want {
		value, found, err := read(t, s, table).Get([]byte(key), 0)
		if check(t, err); !found || !bytes.Equal(value, wantValue) {
			t.Errorf("the key of %d bytes has the wrong value", len(key))
		}
	}
	if n := count(t, read(t, s, other).ScanGroup(nil, nil)); n != 1 {
		t.Errorf("%d keys are left after a trim, want 1", n)
	}
}

func TestManyCollections(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir, Options{})
	var pieces []*Piece
	var owners []uint64
	for owner := range uint64(10_000) {
		pieces, owners = append(pieces, rows(ID{Owner: owner}, 0, 2, 100)), append(owners, owner)
	}
	commit(t, s, pieces...)
	check(t, s.Stage(Changes{Drop: owners[10:9000]}).Commit())
	check(t, s.Close())

	snapshot := open(t, dir, Options{}).Committed()
	defer snapshot.Release()
	if got := snapshot.Owners(); !slices.Equal(got, slices.Concat(owners[:10], owners[9000:])) {
		t.Errorf("%d owners are left, want 1010", len(got))
	}
	if kept, dropped := snapshot.Bytes(9), snapshot.Bytes(10); kept < 200 || kept > 250 || dropped != 0 {
		t.Errorf("a kept owner has %d bytes and a dropped one %d", kept, dropped)
	}
}

func TestCacheIsBoundedAndResistsScans(t *testing.T) {
	const capacity = 512 << 10
	s := open(t, t.TempDir(), Options{CacheBytes: capacity})
	commit(t, s, rows(table, 0, 20_000, 100))
	r := read(t, s, table)
	if count(t, r.Scan(nil, nil)); s.cache.Bytes() > capacity/2 {
		t.Errorf("a scan put %d bytes in the cache", s.cache.Bytes())
	}
	for n := 0; n < 20_000; n += 50 {
		_, _, err := r.Get(intKey(n), 8)
		check(t, err)
	}
	if got := s.cache.Bytes(); got < capacity/2 || got > capacity {
		t.Errorf("lookups left %d bytes in the cache", got)
	}
}

func TestMissesDoNotAllocate(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	w := NewWriter(table)
	for n := 0; n < 20_000; n += 2 {
		w.Put(intKey(n), 8, nil)
	}
	commit(t, s, w.Finish())
	r, n := read(t, s, table), 1
	allocations := testing.AllocsPerRun(5000, func() {
		key := intKey(n)
		n += 2
		if _, found, _ := r.Get(key, 8); found || r.ScanGroup(key, nil).Next() {
			t.Errorf("found %x", key)
		}
	})
	if allocations > 1 { // for the key
		t.Errorf("a miss takes %v allocations", allocations)
	}
}

func TestSweepSparesOpenBatches(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	s.stop()
	s.background.Wait()
	batch := s.db.NewBatch()
	_, err := batch.Put(noise(1, 10_000))
	check(t, err)
	check(t, batch.Commit(nil))
	for _, wantDeleted := range []bool{false, true} {
		deleted, err := s.db.Sweep(context.Background(), s.janitor.mark)
		if check(t, err); (deleted > 0) != wantDeleted {
			t.Errorf("deleted %d bytes", deleted)
		}
		batch.Close()
	}
}

func TestDropReclaimsDisk(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir, Options{})
	kept := ID{Owner: 2}
	for i := range 3 {
		commit(t, s, rows(table, i*4400, (i+1)*4400, 8000), rows(kept, i*100, (i+1)*100, 8000))
	}
	before := s.Committed()
	check(t, s.Stage(Changes{Drop: []uint64{table.Owner}}).Commit())
	_, err := s.db.Sweep(context.Background(), s.janitor.mark)
	check(t, err)
	if n := count(t, before.Read(table).Scan(nil, nil)); n != 13_200 {
		t.Errorf("a snapshot from before the drop has %d rows", n)
	}
	before.Release()
	await(t, "105 MB to be reclaimed", func() bool {
		if n := count(t, read(t, s, kept).Scan(nil, nil)); n != 300 {
			t.Fatalf("%d rows are left of another owner's", n)
		}
		return diskUsage(dir) < 45<<20
	})
}

func TestIdleStoreReclaimsWhatABusyOneLeaves(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	s.stop()
	s.background.Wait()
	commit(t, s, rows(table, 0, 1000, 8000))
	check(t, s.Stage(Changes{Drop: []uint64{table.Owner}}).Commit())
	s.janitor.sweepDue.Store(false)
	s.janitor.rested = time.Time{}
	for _, idle := range []bool{false, true} {
		check(t, s.janitor.tidy(t.Context(), idle))
		if left := s.janitor.retired.Load() + s.janitor.swept; (left == 0) != idle {
			t.Errorf("idle is %v, and %d bytes of garbage are left", idle, left)
		}
	}
}

func TestMoveReplacesACollectionUnread(t *testing.T) {
	dir, shadow, emptied := t.TempDir(), ID{Owner: 2}, ID{Owner: table.Owner, Slot: 9}
	s := open(t, dir, Options{})
	commit(t, s, rows(table, 0, 500, 100), rows(emptied, 0, 5, 1), rows(shadow, 1000, 1300, 100))
	check(t, s.Stage(Changes{Trim: map[ID][]byte{shadow: intKey(1100)}}).Commit())
	check(t, s.Stage(Changes{
		Move:   Moves{table: shadow, emptied: ID{Owner: shadow.Owner, Slot: 9}},
		Pieces: []*Piece{rows(table, 1299, 1301, 1)}, Drop: []uint64{shadow.Owner},
	}).Commit())
	_, err := s.db.Sweep(context.Background(), s.janitor.mark)
	check(t, err)
	check(t, s.Close())

	s = open(t, dir, Options{})
	for id, want := range map[ID]int{table: 201, emptied: 0, shadow: 0} {
		if got := count(t, read(t, s, id).Scan(nil, nil)); got != want {
			t.Errorf("%v has %d entries, not %d", id, got, want)
		}
	}
}
