package file

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// atOnce is a stillFor that even a file written during the poll has served.
const atOnce = -time.Hour

// rig is a folder, and a source on it with one text column, v.
type rig struct {
	t       *testing.T
	dir     string
	source  *source
	scanner connectors.Scanner
	offsets connectors.Offsets
	// restarts makes each read a new pass, so that all that came before it happened during downtime.
	restarts bool
}

func newRig(t *testing.T, path, encoding string, includes ...connectors.Field) *rig {
	t.Helper()
	r := &rig{t: t, dir: t.TempDir(), offsets: connectors.Offsets{}}
	s, err := newSource(connectors.SourceConfig{
		Options: map[string]string{"path": r.path(path)},
		Format:  connectors.Format{Envelope: "plain", Encoding: encoding},
		Fields:  append([]connectors.Field{{Column: types.Column{Name: "v", Type: types.Text.Type()}}}, includes...),
		Zone:    time.UTC,
	})
	r.must(err)
	r.source = s.(*source)
	r.source.stillFor = time.Hour
	return r
}

// configure gives the source a decoder with options.
func (r *rig) configure(encoding string, options map[string]string) {
	r.must(r.source.chooseEncoding(connectors.SourceConfig{
		Format: connectors.Format{Envelope: "plain", Encoding: encoding, Options: options},
		Fields: r.source.fields, Zone: time.UTC,
	}))
}

// upAndDown runs a test on CSV files twice: while the source runs, and with a restart before each read.
func upAndDown(t *testing.T, path string, test func(*rig)) {
	for name, restarts := range map[string]bool{"running": false, "restarted": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, path, "csv")
			r.restarts = restarts
			test(r)
		})
	}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }
func (r *rig) rename(from, to string)  { r.must(os.Rename(r.path(from), r.path(to))) }
func (r *rig) remove(name string)      { r.must(os.RemoveAll(r.path(name))) }
func (r *rig) add(name, text string)   { r.write(name, text, os.O_APPEND) }

// rewrite also moves the file's time, which may be too coarse to tell two quick writes apart.
func (r *rig) rewrite(name, text string) {
	r.write(name, text, os.O_TRUNC)
	r.must(os.Chtimes(r.path(name), time.Time{}, time.Now().Add(time.Second)))
}

func (r *rig) replace(name, text string) {
	r.add(".new", text)
	r.rename(".new", name)
}

func (r *rig) write(name, text string, mode int) {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o750))
	f, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|mode, 0o600)
	r.must(err)
	_, err = f.WriteString(text)
	r.must(err)
	r.must(f.Close())
}

func (r *rig) scan(scope connectors.Scope) connectors.Scanner {
	scope.Wanted = slices.Repeat([]bool{true}, len(r.source.fields))
	return r.source.Scan(scope)
}

// read returns the new rows, with !file:line for a broken record and =file for the end of a snapshot.
func (r *rig) read() ([]string, error) {
	if r.scanner == nil || r.restarts {
		r.scanner = r.scan(connectors.Scope{From: maps.Clone(r.offsets)})
	}
	return r.drain(r.scanner, r.offsets)
}

func (r *rig) drain(s connectors.Scanner, offsets connectors.Offsets) (got []string, err error) {
	ids, err := s.Poll()
	for _, id := range slices.Sorted(slices.Values(ids)) {
		for err == nil {
			var chunk *connectors.Chunk
			if chunk, err = s.Next(id); chunk == nil {
				break
			}
			if offsets[id] = chunk.Offset; chunk.Records != nil {
				got = append(got, r.show(chunk.Records)...)
			}
			if chunk.Offset == nil {
				delete(offsets, id)
				break
			}
		}
	}
	return got, err
}

func (r *rig) show(records connectors.Records) (got []string) {
	defer records.Release()
	rows := records.Decode()
	if v, ok := records.(*versioned); ok && rows.Len == 1 && batch.Fixed[bool](rows.Columns[3])[0] {
		return []string{"=" + filepath.Base(v.export)}
	}
	for row := range rows.Len {
		got = append(got, strings.Clone(rows.Columns[0].StringAt(row)))
	}
	for _, b := range rows.Broken {
		got = append(got, "!"+filepath.Base(b.Position))
	}
	return got
}

func (r *rig) expect(want string) {
	r.t.Helper()
	got, err := r.read()
	r.same(got, err, want)
}

func (r *rig) same(got []string, err error, want string) {
	r.t.Helper()
	// Blank lines serve as padding, so the NULLs that they give are left out.
	if err != nil || !slices.Equal(strings.Fields(strings.Join(got, " ")), strings.Fields(want)) {
		r.t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

func (r *rig) expectFailure(code pgerr.Code, phrase string) {
	r.t.Helper()
	got, err := r.read()
	if len(got) > 0 || !pgerr.Is(err, code) || !strings.Contains(fmt.Sprint(err), phrase) {
		r.t.Fatalf("read %q, %v; want error %s with %q", got, err, code, phrase)
	}
}

func (r *rig) expectReplay(until connectors.Offsets, want string) {
	r.t.Helper()
	got, err := r.drain(r.scan(connectors.Scope{Until: until}), connectors.Offsets{})
	r.same(got, err, want)
}

// growAndReplay adds text to the file a in random pieces, and reads after each under settings that vary. A second
// reader now and then replays as far as the first has come.
func (r *rig) growAndReplay(random *rand.Rand, text string, vary func()) (first, second []string, _ connectors.Offsets) {
	replayed := connectors.Offsets{}
	for len(text) > 0 {
		n := min(1+random.IntN(1<<random.IntN(8)), len(text))
		r.add("a", text[:n])
		text, r.restarts, r.source.chunkBytes = text[n:], random.IntN(3) == 0, 1+random.IntN(64)
		vary()
		got, err := r.read()
		r.must(err)
		if first = append(first, got...); random.IntN(5) == 0 || len(text) == 0 {
			got, err = r.drain(r.scan(connectors.Scope{From: maps.Clone(replayed), Until: r.offsets}), replayed)
			r.must(err)
			second = append(second, got...)
		}
	}
	return first, second, replayed
}
