package file

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// sinkRig drives a sink whose epoch n is the row n, and whose files hold three rows of one digit.
type sinkRig struct {
	*testing.T
	sink   connectors.Sink
	folder string
}

func sinkConfig(folder, identity string) connectors.SinkConfig {
	return connectors.SinkConfig{
		Name: "../Out", Identity: identity,
		Options: map[string]string{"path": folder, "max_file_size": "8"},
		Format:  connectors.Format{Envelope: "plain", Encoding: "csv"},
		Columns: []types.Column{{Name: "n", Type: types.Int8.Type()}},
	}
}

func newSinkRig(t *testing.T, folder, identity string) sinkRig {
	s, err := newSink(sinkConfig(folder, identity))
	r := sinkRig{t, s, folder}
	r.must(err)
	t.Cleanup(func() { r.must(s.Close()) })
	r.must(s.Open(t.Context(), nil))
	return r
}

func (r sinkRig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

// deliver writes the epochs from first up to end and commits.
func (r sinkRig) deliver(first, end int) []byte {
	for epoch := first; epoch < end; epoch++ {
		r.must(r.sink.Write(uint64(epoch), batch.New(1, batch.Of(int64(epoch)))))
	}
	state, err := r.sink.Commit()
	r.must(err)
	return state
}

func (r sinkRig) reopen(state []byte) error {
	return errors.Join(r.sink.Close(), r.sink.Open(r.Context(), state))
}

func (r sinkRig) path(number string) string { return filepath.Join(r.folder, "___out-"+number+".csv") }

// files maps each file's number to its contents.
func (r sinkRig) files() map[string]string {
	paths, err := filepath.Glob(r.path("*"))
	r.must(err)
	files := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		r.must(err)
		files[strings.TrimSuffix(path[strings.LastIndex(path, "-")+1:], ".csv")] = string(data)
	}
	return files
}

func (r sinkRig) expect(want map[string]string) {
	if r.Helper(); !maps.Equal(r.files(), want) {
		r.Fatalf("got %q, want %q", r.files(), want)
	}
}

func TestSinkReplayOnlyEverAppends(t *testing.T) {
	const epochs = 40
	calm := newSinkRig(t, t.TempDir(), "a")
	calm.deliver(0, epochs)
	want := calm.files()

	r := newSinkRig(t, filepath.Join(t.TempDir(), "new", "folder"), "a")
	random := rand.New(rand.NewPCG(1, 2))
	stored, storedEpoch, seen := r.deliver(0, 0), 0, map[string]string{}
	r.expect(seen)
	for epoch := 0; storedEpoch < epochs; {
		end := min(epoch+random.IntN(5), epochs)
		state := r.deliver(epoch, end)
		switch epoch = end; random.IntN(3) {
		case 0:
			stored, storedEpoch = state, epoch
		case 1:
			r.must(r.reopen(stored))
			epoch = storedEpoch
		}
		now := r.files()
		for number := range want {
			if !strings.HasPrefix(now[number], seen[number]) || !strings.HasPrefix(want[number], now[number]) {
				t.Fatalf("file %s went from %q to %q", number, seen[number], now[number])
			}
		}
		seen = now
	}
	r.expect(want)
}

func TestSinkLeavesConsumedFilesGone(t *testing.T) {
	r := newSinkRig(t, t.TempDir(), "a")
	old := r.deliver(0, 1)
	r.deliver(1, 7)
	r.must(errors.Join(os.Remove(r.path("000001")), os.Remove(r.path("000002")), r.reopen(old)))
	r.deliver(1, 8)
	r.expect(map[string]string{"000003": "n\n6\n7\n"})
}

func TestSinksOfOneNameStayApart(t *testing.T) {
	folder := t.TempDir()
	a, b := newSinkRig(t, folder, "a"), newSinkRig(t, folder, "b")
	a.must(os.WriteFile(a.path("000007"), []byte("older"), 0o600))
	start := a.deliver(0, 0)
	a.deliver(0, 1)
	b.deliver(8, 9)
	a.must(a.reopen(start))
	a.deliver(0, 4)
	b.deliver(9, 10)
	a.expect(map[string]string{"000007": "older", "000008": "n\n0\n1\n2\n", "000009": "n\n8\n9\n", "000010": "n\n3\n"})
}

func TestSinkNoticesLostBytes(t *testing.T) {
	for code, damage := range map[pgerr.Code]func(string) error{
		pgerr.UndefinedFile:                os.Remove,
		pgerr.ObjectNotInPrerequisiteState: func(path string) error { return os.Truncate(path, 1) },
	} {
		r := newSinkRig(t, t.TempDir(), "a")
		state := r.deliver(0, 1)
		r.must(errors.Join(damage(r.path("000001")), r.sink.Write(1, batch.New(1, batch.Of[int64](1)))))
		if _, err := r.sink.Commit(); !pgerr.Is(err, code) {
			t.Errorf("Commit: %v, want %s", err, code)
		}
		if err := r.reopen(state); !pgerr.Is(err, code) {
			t.Errorf("Open: %v, want %s", err, code)
		}
	}
}

func TestSinkWritesOverNothingButZeros(t *testing.T) {
	for tail, isAhead := range map[string]bool{"1\n": false, "1": false, "\x00\x00": false, "2\n": true} {
		r := newSinkRig(t, t.TempDir(), "a")
		r.deliver(0, 1)
		r.must(os.WriteFile(r.path("000001"), []byte("n\n0\n"+tail), 0o600))
		r.must(r.sink.Write(1, batch.New(1, batch.Of[int64](1))))
		_, err := r.sink.Commit()
		if _, ahead := errors.AsType[connectors.AheadError](err); ahead != isAhead {
			t.Errorf("over %q: %v", tail, err)
		}
		if !isAhead {
			tail = "1\n"
		}
		r.expect(map[string]string{"000001": "n\n0\n" + tail})
	}
}

func TestSinkRefusesBadOptions(t *testing.T) {
	config := sinkConfig(filepath.Join(t.TempDir(), "file"), "a")
	s, err := newSink(config)
	if err := errors.Join(err, os.WriteFile(config.Options["path"], nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := s.Open(t.Context(), nil); !pgerr.Is(err, pgerr.IOError) {
		t.Errorf("a file for a folder: %v", err)
	}
	config.Options["max_file_size"] = "large"
	if _, err := newSink(config); !pgerr.Is(err, pgerr.InvalidParameterValue) {
		t.Errorf("a bad size: %v", err)
	}
}
