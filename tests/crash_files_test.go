package tests

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

type event struct{ ID, Account, Amount int }

func (e event) String() string { return program.Row(e.ID, e.Account, e.Amount) }

// eventFile writes a log as a careless program would, and remembers what a reader should make of it.
type eventFile struct {
	random *rand.Rand
	path   string
	// rotate asks for the file to be renamed and a new one begun.
	rotate atomic.Bool

	good              []event
	undecodable, late int
}

// grow appends until the context ends. It stops in the middle of a line only now and then, because a reader takes that
// for the whole if the machine then stalls for two seconds.
func (f *eventFile) grow(ctx context.Context) error {
	var unwritten []byte
	for ctx.Err() == nil {
		if f.rotate.Swap(false) {
			retired := fmt.Sprint(f.path, ".", len(f.good))
			if err := errors.Join(f.append(unwritten), os.Rename(f.path, retired)); err != nil {
				return err
			}
			unwritten = nil
		}
		for range 1 + f.random.IntN(60) {
			unwritten = f.appendBad(f.appendGood(unwritten))
		}
		cut := len(unwritten)
		if f.random.IntN(8) == 0 {
			cut = f.random.IntN(cut)
		}
		if err := f.append(unwritten[:cut]); err != nil {
			return err
		}
		unwritten = unwritten[cut:]
		time.Sleep(10 * time.Millisecond)
	}
	return f.append(unwritten)
}

func (f *eventFile) appendGood(lines []byte) []byte {
	e := event{len(f.good), f.random.IntN(writers * accountsPerWriter), f.random.IntN(20000) - 5000}
	f.good = append(f.good, e)
	return appendLine(lines, e.ID, e.Account, e.Amount, f.now())
}

// appendBad now and then adds a record to reject. It follows a good one, which sets the file's watermark.
func (f *eventFile) appendBad(lines []byte) []byte {
	switch f.random.IntN(200) {
	case 0:
		f.undecodable++
		return append(lines, "{\"id\": -1, \"account\n"...)
	case 1:
		f.undecodable++
		return appendLine(lines, -1, 0, `"plenty"`, f.now())
	case 2:
		f.late++
		return appendLine(lines, -1, 0, 1, f.now().Add(-time.Hour))
	}
	return lines
}

func (f *eventFile) now() time.Time { return time.Unix(1_700_000_000+int64(len(f.good)), 0).UTC() }

func appendLine(lines []byte, id, account int, amount any, at time.Time) []byte {
	const layout = `{"id": %d, "account": %d, "amount": %v, "at": %q}` + "\n"
	return fmt.Appendf(lines, layout, id, account, amount, at.Format(time.DateTime))
}

func (f *eventFile) append(data []byte) error { return program.AppendFile(f.path, data) }

// readSink returns the records in a sink's files, in order.
func readSink[T any](t *testing.T, folder, sink string) (records []T) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, sink+"-*"))
	program.Check(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		program.Check(t, err)
		for line := range bytes.Lines(data) {
			var record T
			if err := json.Unmarshal(line, &record); err != nil {
				t.Fatalf("%s has the line %q: %v", path, line, err)
			}
			records = append(records, record)
		}
	}
	return records
}

func replayUpserts(t *testing.T, folder, sink string) []total {
	t.Helper()
	type upsert struct {
		Key   struct{ Region int }
		Value *total
	}
	view := map[int]total{}
	for i, change := range readSink[upsert](t, folder, sink) {
		if _, known := view[change.Key.Region]; change.Value != nil {
			view[change.Key.Region] = *change.Value
		} else if delete(view, change.Key.Region); !known {
			t.Fatalf("record %d of %s deletes region %d, which is absent", i, sink, change.Key.Region)
		}
	}
	return slices.Collect(maps.Values(view))
}

// replayDebezium checks each change against the row that it replaces, which shows one lost or repeated.
func replayDebezium(t *testing.T, folder, sink string) []total {
	t.Helper()
	view := map[int]total{}
	for i, change := range readSink[struct{ Before, After *total }](t, folder, sink) {
		if old := change.Before; old != nil {
			if view[old.Region] != *old {
				t.Fatalf("record %d of %s removes %v, but the row is %v", i, sink, old, view[old.Region])
			}
			delete(view, old.Region)
		}
		if added := change.After; added != nil {
			if present, known := view[added.Region]; known {
				t.Fatalf("record %d of %s adds %v beside %v", i, sink, added, present)
			}
			view[added.Region] = *added
		}
	}
	return slices.Collect(maps.Values(view))
}
