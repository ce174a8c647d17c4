package file

import (
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/types"
)

// mirrored makes the rig's source one of snapshots, in which files come to rest at once.
func (r *rig) mirrored() {
	r.source.fields = append(r.source.fields,
		connectors.Field{Column: types.Column{Type: types.Text.Type()}, Include: connectors.IncludeExport},
		connectors.Field{Column: types.Column{Type: types.Int8.Type()}, Include: connectors.IncludeVersion},
		connectors.Field{Column: types.Column{Type: types.Bool.Type()}, Include: connectors.IncludeComplete})
	r.configure("csv", nil)
	r.source.snapshots, r.source.restFor, r.source.graceFor = true, atOnce, atOnce
}

func (r *rig) version(name string) int64 {
	stored, err := parseReceipt(r.offsets[r.path(name)])
	r.must(err)
	return stored.Version
}

func TestSnapshots(t *testing.T) {
	upAndDown(t, "in", func(r *rig) {
		r.mirrored()
		r.add("in/a", "v\n1\n2")
		r.add("in/b", gzipped("v\n3"))
		r.add("in/~$a", "lock")
		r.expect("1 2 =a 3 =b")
		r.expect("")
		first := r.version("in/a")
		r.rewrite("in/a", "v\n1\n4")
		r.replace("in/b", "v\n")
		r.expect("1 4 =a =b")
		r.rewrite("in/a", "other\n5\n")
		r.rewrite("in/b", gzipped("v\n6\n")+"this is not a member")
		r.expect("!a:1 6 !b:3")
		r.expect("")
		r.rewrite("in/a", "v\nx,y\n")
		r.expect("!a:2")
		r.rename("in", "away")
		r.expect("")
		r.must(os.Mkdir(r.path("in"), 0o750))
		if r.expect("=a =b"); len(r.offsets) > 0 {
			r.t.Errorf("%d splits are remembered", len(r.offsets))
		}
		r.add("in/a", "")
		if r.expect("=a"); r.version("in/a") <= first {
			r.t.Error("the version has not risen")
		}
	})
}

func TestSnapshotWaitsForRest(t *testing.T) {
	r := newRig(t, "a", "csv")
	r.mirrored()
	withholds := func(want bool) {
		t.Helper()
		if r.expect(""); r.scanner.Withholds(time.Now()) != want {
			t.Fatalf("Withholds is not %t", want)
		}
	}
	r.source.restFor, r.source.graceFor = time.Hour, time.Hour
	r.add("a", "v\n1\n")
	withholds(true)
	r.source.restFor = atOnce
	r.expect("1 =a")
	withholds(false)
	r.remove("a")
	withholds(true)
	r.add("a", "")
	withholds(true)
	r.add("a", gzipped("v\n2\n")[:11])
	withholds(true)
	r.source.stillFor = atOnce
	r.expect("!a:1")
	withholds(false)
}

func TestInterruptedSnapshotIsGivenUp(t *testing.T) {
	for _, restart := range []bool{false, true} {
		r := newRig(t, "a", "csv")
		r.mirrored()
		r.source.chunkBytes = 4
		r.add("a", "v\n"+strings.Repeat("1\n", 4))
		s := r.scan(connectors.Scope{})
		ids, err := s.Poll()
		r.must(err)
		chunk, err := s.Next(ids[0])
		r.must(err)
		r.offsets[ids[0]] = chunk.Offset
		first, want := r.version("a"), "1 1 1 1 =a"
		if restart {
			s = r.scan(connectors.Scope{From: maps.Clone(r.offsets)})
		} else {
			r.rewrite("a", "v\n1\n2\n2\n2\n")
			chunk, err = s.Next(ids[0])
			r.same(r.show(chunk.Records), err, "1")
			want = "2 2 2 =a"
		}
		got, err := r.drain(s, r.offsets)
		if r.same(got, err, want); r.version("a") <= first {
			t.Error("the version has not risen")
		}
	}
}
