package migrations

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/millrace-db/millrace/tests/program"
)

const (
	// reworked is the last version, whose migration drops, creates and writes. settled is the one before.
	settled, reworked = 3, 4
	// rounds is how many bets each runner has: enough for building a view to take a while.
	rounds = 20_000
)

// state is all that a version has. Objects maps a name to its rows, or to nil if it is not to be read, and sinks maps
// each folder to the rows that its records add up to.
type state struct{ objects, sinks map[string][]string }

func stateAt(version int) state {
	s := state{map[string][]string{}, map[string][]string{}}
	second := "Birch"
	if version >= reworked {
		second = "Beech"
	}
	if version >= 1 {
		s.objects["runner"] = []string{"1|Ash", "2|" + second, "3|Cedar"}
		s.add("bet", "runner_pkey", "runner_name_key", "runner_id_seq")
	}
	if version >= 2 {
		s.objects["totals"] = []string{amount("Ash", 1), amount(second, 2), amount("Cedar", 3)}
		s.objects["pool"] = []string{program.Row(6 * rounds)}
		s.add("totals_by_amount")
	}
	if version >= settled {
		s.sinks["totals"] = s.objects["totals"]
		s.add("totals_out")
	}
	if version >= reworked {
		delete(s.objects, "pool")
		s.objects["fee"] = []string{"1|Ash|1", "2|Beech|2"}
		s.objects["fees"] = []string{amount("Ash", 1), amount("Beech", 2)}
		s.sinks["fees"] = s.objects["fees"]
		s.add("fee_pkey", "fee_id_seq", "fees_out")
	}
	return s
}

func (s state) add(names ...string) {
	for _, name := range names {
		s.objects[name] = nil
	}
}

func amount(name string, each int) string { return program.Row[any](name, each*rounds) }

// pipeline is a server, its files, and the tool that migrates it.
type pipeline struct {
	t         *testing.T
	data, dir string
	server    *program.Server
	files     fstest.MapFS
	newTool   func(fstest.MapFS) tool
}

// withEachTool runs a test on an empty server for each tool.
func withEachTool(t *testing.T, test func(*testing.T, *pipeline)) {
	for name, newTool := range tools {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := &pipeline{t: t, data: t.TempDir(), dir: t.TempDir(), files: fstest.MapFS{}, newTool: newTool}
			round := `{"runner":1,"stake":1}` + "\n" + `{"runner":2,"stake":2}` + "\n" + `{"runner":3,"stake":3}` + "\n"
			program.Check(t, program.AppendFile(filepath.Join(p.dir, "bets.jsonl"), bytes.Repeat([]byte(round), rounds)))
			for path, text := range p.read("testdata") {
				p.files[path] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "$DIR", p.dir))}
			}
			p.server = program.Serve(t, p.data)
			test(t, p)
		})
	}
}

// read returns the files of a folder, which may be missing, by name.
func (p *pipeline) read(folder string) map[string]string {
	paths, err := filepath.Glob(filepath.Join(folder, "[^.]*"))
	program.Check(p.t, err)
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		program.Check(p.t, err)
		files[filepath.Base(path)] = string(text)
	}
	return files
}

func (p *pipeline) tryMoveTo(version int) error {
	return p.newTool(p.files).moveTo(p.t.Context(), p.server.URL(), version)
}

// moveTo migrates, throws away the output of the sinks that are gone, and checks the result.
func (p *pipeline) moveTo(version int) {
	p.t.Helper()
	program.Check(p.t, p.tryMoveTo(version))
	for folder := range stateAt(reworked).sinks {
		if stateAt(version).sinks[folder] == nil {
			program.Check(p.t, os.RemoveAll(filepath.Join(p.dir, folder)))
		}
	}
	p.expect(version)
}

// resolveDoubt tells the tool the version, if it lost track in the migration to another.
func (p *pipeline) resolveDoubt(version int) {
	tool := p.newTool(p.files)
	_, dirty, err := tool.recorded(p.t.Context(), p.server.URL())
	if err == nil && dirty {
		err = tool.force(p.server.URL(), version)
	}
	program.Check(p.t, err)
}

const everyObject = `SELECT name FROM (
	SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()
	UNION ALL SELECT matviewname FROM pg_matviews UNION ALL SELECT indexname FROM pg_indexes
	UNION ALL SELECT sequencename FROM pg_sequences UNION ALL SELECT name FROM mr_catalog.sinks
) AS objects (name) WHERE name !~ '^(goose_db_version|schema_migrations)'`

// expect checks that the definitions, the rows, the sinks' files and the tool's own record are those of a version.
func (p *pipeline) expect(version int) {
	p.t.Helper()
	want, c := stateAt(version), p.server.Connect()
	defer c.Conn.Close(p.t.Context())
	c.Must("FLUSH")
	c.Expect(everyObject, slices.Collect(maps.Keys(want.objects))...)
	for name, rows := range want.objects {
		if rows != nil {
			c.Expect("TABLE "+name, rows...)
		}
	}
	for folder := range stateAt(reworked).sinks {
		files := p.read(filepath.Join(p.dir, folder))
		if want.sinks[folder] == nil && len(files) > 0 {
			p.t.Fatalf("a sink that does not exist has written %v", files)
		}
		program.Check(p.t, program.Compare("the files in "+folder, p.addUp(files), want.sinks[folder]))
	}
	got, dirty, err := p.newTool(p.files).recorded(p.t.Context(), p.server.URL())
	if err != nil || dirty || got != version {
		p.t.Fatalf("the tool has version %d (dirty: %t, error: %v), want %d", got, dirty, err, version)
	}
}

// addUp returns the rows that the records of an UPSERT sink leave.
func (p *pipeline) addUp(files map[string]string) []string {
	rows := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for line := range strings.Lines(files[name]) {
			var record struct {
				Key   struct{ Name string }
				Value *struct{ Amount int }
			}
			program.Check(p.t, json.Unmarshal([]byte(line), &record))
			if delete(rows, record.Key.Name); record.Value != nil {
				rows[record.Key.Name] = program.Row[any](record.Key.Name, record.Value.Amount)
			}
		}
	}
	return slices.Collect(maps.Values(rows))
}
