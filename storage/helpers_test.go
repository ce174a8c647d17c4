package storage

import (
	"encoding/binary"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(victimEnv); dir != "" {
		commitUntilKilled(dir)
	}
	goleak.VerifyTestMain(m, // Badger leaves these two behind when it fails to open.
		goleak.IgnoreTopFunction("github.com/dgraph-io/badger/v4.(*DB).monitorCache"),
		goleak.IgnoreTopFunction("github.com/dgraph-io/ristretto/v2/z.(*AllocatorPool).freeupAllocators"))
}

var table = ID{Owner: 1}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func wantCode(t failer, err error, code pgerr.Code) {
	t.Helper()
	if !pgerr.Is(err, code) {
		t.Fatalf("got error %v, want one with code %s", err, code)
	}
}

func open(t testing.TB, dir string, o Options) *Store {
	t.Helper()
	s, err := Open(dir, o)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func commit(t failer, s *Store, pieces ...*Piece) {
	t.Helper()
	check(t, s.Stage(Changes{Pieces: pieces}).Commit())
}

// read returns a reader of the committed view that is valid until the test ends.
func read(t testing.TB, s *Store, id ID) Reader {
	snapshot := s.Committed()
	t.Cleanup(snapshot.Release)
	return snapshot.Read(id)
}

func runsIn(s *Store, id ID) runList { return s.merger.committedRuns(id) }

func intKey(n int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

// noise returns incompressible bytes that depend only on the seed.
func noise(seed, size int) []byte {
	random := rand.NewPCG(uint64(seed), 0)
	data := make([]byte, 0, size+8)
	for len(data) < size {
		data = binary.LittleEndian.AppendUint64(data, random.Uint64())
	}
	return data[:size]
}

// rows returns a piece with the keys in [from, to), each its own group, and noise for values.
func rows(id ID, from, to, valueBytes int) *Piece {
	w := NewWriter(id)
	for n := from; n < to; n++ {
		w.Put(intKey(n), 8, noise(n, valueBytes))
	}
	return w.Finish()
}

func count(t failer, it *Iterator) (n int) {
	t.Helper()
	for it.Next() {
		n++
	}
	check(t, it.Err())
	return n
}

// await waits for background work to bring something about.
func await(t failer, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func awaitMerges(t failer, s *Store) {
	t.Helper()
	await(t, "merges to end", func() bool {
		s.merger.mu.Lock()
		defer s.merger.mu.Unlock()
		work := len(s.merger.busy) + len(s.merger.surveyor.queued)
		for _, l := range s.merger.lanes {
			work += len(l.queued)
		}
		return work == 0
	})
}

// diskUsage returns the bytes that the files in dir take up, which for Badger's sparse logs is less than their length.
func diskUsage(dir string) (total int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // Files come and go.
			total += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	})
	return total
}
