package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/objects"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/tests/s3"
)

// newStaged writes CSV of (n, part).
func newStaged(t *testing.T, options map[string]string) *stagedSink {
	t.Helper()
	config := sinkConfig("", "a")
	config.Options, config.Format.Options = options, map[string]string{"header": "false"}
	config.Columns = append(config.Columns, types.Column{Name: "part", Type: types.Text.Type()})
	s, err := newSink(config)
	sinkRig{T: t}.must(err)
	return s.(*stagedSink)
}

// startStaged leaves any earlier sink as a kill would.
func startStaged(t *testing.T, options map[string]string, state []byte) *stagedSink {
	t.Helper()
	s := newStaged(t, options)
	sinkRig{T: t}.must(s.Open(t.Context(), state))
	return s
}

var errCrash = errors.New("crash")

// fragile fails now and then just after a step has taken effect, or has spoiled a draft.
type fragile struct {
	objects.Destination
	random *rand.Rand
	// spoiled has the fate of each draft that was to be published.
	spoiled map[string]bool
	// latest is the last file to have been published.
	latest *string
}

func (f fragile) crash(err error) error {
	if err == nil && f.random.IntN(12) == 0 {
		return errCrash
	}
	return err
}

func (f fragile) Publish(path, ticket string) error {
	spoiled, tried := f.spoiled[path]
	if spoiled {
		return objects.ErrSpoiled
	}
	if f.spoiled[path] = !tried && f.random.IntN(6) == 0; f.spoiled[path] {
		return errCrash
	}
	err := f.Destination.Publish(path, ticket)
	if err == nil {
		*f.latest = path
	}
	return f.crash(err)
}

func (f fragile) Swap(path string, data []byte, had string) (string, error) {
	version, err := f.Destination.Swap(path, data, had)
	return version, f.crash(err)
}

func (f fragile) Draft(path string) (objects.Draft, error) {
	draft, err := f.Destination.Draft(path)
	return draft, f.crash(err)
}

// crashThrough delivers rows with crashes at every kind of step, while take consumes the files that appear. It
// may spare the latest while the sink has not finished.
func crashThrough(t *testing.T, options map[string]string, take func(latest string) map[string]string) {
	const rows, rowsPerEpoch = 120, 6
	options["max_file_size"], options[partitionOption], options[maxOpenOption] = "8", "part", "2"
	random := rand.New(rand.NewPCG(5, 6))
	spoiled := map[string]bool{}
	stored, latest := []byte("{}"), ""
	var got []int
	for storedAt := 0; storedAt < rows; {
		s := newStaged(t, options)
		to, err := s.reach(t.Context())
		sinkRig{T: t}.must(err)
		s.reach = func(context.Context) (objects.Destination, error) {
			return fragile{to, random, spoiled, &latest}, nil
		}
		err = s.Open(t.Context(), stored)
		for at := storedAt; err == nil && at < rows; {
			epoch := at / rowsPerEpoch
			var ns []int64
			var parts []string
			for end := min(at+1+random.IntN(rowsPerEpoch), (epoch+1)*rowsPerEpoch); at < end; at++ {
				ns, parts = append(ns, int64(at)), append(parts, strconv.Itoa(at%3))
			}
			switch err = s.Write(uint64(epoch+1), batch.New(len(ns), batch.Of(ns...), batch.Of(parts...))); {
			case err != nil:
			case at == rows || at%rowsPerEpoch == 0 && random.IntN(2) == 0:
				var state []byte
				if state, err = s.Commit(); err == nil && random.IntN(2) == 0 {
					stored, storedAt = state, at
				}
			case random.IntN(6) == 0:
				err = s.seal()
			}
		}
		if err != nil && !errors.Is(err, errCrash) {
			t.Fatal(err)
		}
		if storedAt == rows {
			latest = ""
		}
		for name, content := range take(latest) {
			for line := range strings.Lines(content) {
				var n, part int
				if _, err := fmt.Sscanf(line, "%d,%d\n", &n, &part); err != nil || path.Dir(name) != fmt.Sprint("part=", part) {
					t.Fatalf("%s has %q", name, line)
				}
				got = append(got, n)
			}
		}
	}
	if slices.Sort(got); len(got) != rows || len(slices.Compact(slices.Clone(got))) != rows {
		t.Errorf("consumed %v", got)
	}
}

func TestPartitionsOnDiskHoldEachRowOnce(t *testing.T) {
	folder := t.TempDir()
	crashThrough(t, map[string]string{"path": folder}, func(string) map[string]string {
		taken := map[string]string{}
		names, _ := fs.Glob(os.DirFS(folder), "*/*.csv")
		for _, name := range names {
			content, err := os.ReadFile(folder + "/" + name)
			if err := errors.Join(err, os.Remove(folder+"/"+name)); err != nil {
				t.Fatal(err)
			}
			taken[name] = string(content)
		}
		return taken
	})
	if left, _ := fs.Glob(os.DirFS(folder), "*/*"); left != nil {
		t.Errorf("left %q", left)
	}
}

func TestSinkOnS3(t *testing.T) {
	server := s3.Start(t)
	row := func(text string) *batch.Batch { return batch.New(1, batch.Of[int64](1), batch.Of(text)) }
	optionsFor := func(folder string) map[string]string {
		options := server.Options(folder)
		options["max_file_size"] = "1GB"
		return options
	}
	t.Run("crashes", func(t *testing.T) {
		crashThrough(t, server.Options("crashes/"), func(latest string) map[string]string {
			taken := map[string]string{}
			for _, key := range server.Keys("crashes/part=") {
				if key == latest {
					continue
				}
				taken[strings.TrimPrefix(key, "crashes/")] = server.Get(key)
				server.Remove(key)
			}
			return taken
		})
	})
	t.Run("parts", func(t *testing.T) {
		r, long := sinkRig{T: t}, strings.Repeat("0123456789", 900_000)
		s := startStaged(t, optionsFor("parts"), nil)
		s.abandonTimeout = time.Minute
		r.must(s.Write(1, row(long)))
		if keys, uploads := server.Keys("parts/_"), server.Uploads(); keys != nil || len(uploads) != 1 {
			t.Errorf("before the commit there are objects %q and uploads %q", keys, uploads)
		}
		_, err := s.Commit()
		r.must(err)
		if keys := server.Keys("parts/_"); len(keys) != 1 || server.Get(keys[0]) != "1,"+long+"\n" {
			t.Errorf("%q is not what was written", keys)
		}
		// A sink that is dropped is closed after its context has ended.
		ctx, cancel := context.WithCancel(t.Context())
		r.must(errors.Join(s.Close(), s.Open(ctx, nil), s.Write(2, row(long))))
		cancel()
		r.must(s.Close())
	})
	t.Run("copies of one sink", func(t *testing.T) {
		r, options := sinkRig{T: t}, optionsFor("copies/")
		original, rival := startStaged(t, options, nil), startStaged(t, options, nil)
		r.must(errors.Join(original.Write(7, row("a")), rival.Write(7, row("b"))))
		state, err := original.Commit()
		r.must(err)
		if _, err := rival.Commit(); !pgerr.Is(err, pgerr.ObjectInUse) {
			t.Errorf("the second writer got %v", err)
		}
		if epoch := startStaged(t, options, []byte("{}")).Recorded(); epoch != 7 {
			t.Errorf("an older copy finds epoch %d", epoch)
		}
		server.Remove(server.Keys("copies/._")[0])
		if lack, err := startStaged(t, options, state).Shortfall(); lack == "" || err != nil {
			t.Errorf("without a ledger: %q, %v", lack, err)
		}
	})
	if uploads := server.Uploads(); uploads != nil {
		t.Errorf("uploads are left: %q", uploads)
	}
}

func TestPartitionFolders(t *testing.T) {
	p, err := newPartitioner(connectors.SinkConfig{
		Options: map[string]string{partitionOption: " _k/ "},
		Columns: []types.Column{{Name: "_k/", Type: types.Text.Type()}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]string{
		"": "", "../../x": "..%2F..%2Fx", "a b=%\n*": "a%20b%3D%25%0A%2A", "Zürich": "Zürich", "a.tmp": "a%2Etmp",
		nullPartition: "%5F" + nullPartition[1:],
	} {
		if got := p.folderOf(batch.New(1, batch.Of(value)), 0); got != "%5Fk%2F="+want+"/" {
			t.Errorf("%q is in %q", value, got)
		}
	}
	long := strings.Repeat("é/", 200)
	rows := batch.New(2, batch.Of(long+"a", long+"b"))
	if a, b := p.folderOf(rows, 0), p.folderOf(rows, 1); a == b || len(a) > maxNameBytes+1 {
		t.Errorf("long values are in %q and %q", a, b)
	}
}
