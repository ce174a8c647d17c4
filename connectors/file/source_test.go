package file

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestPatterns(t *testing.T) {
	for path, want := range map[string]string{
		"in": "a b", "in/": "a b", "in/*": "a b", "in/a.csv": "a", "in/*.csv": "a", "in/*.tmp": "t", "in/.*": "h",
		"in/*/*.csv": "c", "*/sub/c.csv": "c", "in [old]": "o", "in [old]/*.csv": "o", "in/[ab].*": "a b", "none/*": "",
	} {
		r := newRig(t, path, "csv")
		for name, v := range map[string]string{
			"in/a.csv": "a", "in/b.txt": "b", "in/sub/c.csv": "c", "in [old]/o.csv": "o",
			"in/.h.csv": "h", "in/a.csv~": "e", "in/#a.csv#": "e", "in/t.tmp": "t",
			"in/_SUCCESS": "e", "in/a.crc": "e", "in/~$a.csv": "e",
		} {
			r.add(name, "v\n"+v+"\n")
		}
		r.expect(want)
	}
	for path, code := range map[string]pgerr.Code{
		"a/**/b": pgerr.FeatureNotSupported, "a*[": pgerr.InvalidParameterValue,
	} {
		if _, err := parsePattern(path); !pgerr.Is(err, code) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAbsentPathIsAwaitedUnlessReadOnce(t *testing.T) {
	for _, path := range []string{"in", "in/a", "in/*"} {
		r := newRig(t, path, "csv")
		_, err := r.scan(connectors.Scope{Once: true}).Poll()
		if !pgerr.Is(err, pgerr.UndefinedFile) || !pgerr.Is(r.source.Check(), pgerr.UndefinedFile) {
			t.Errorf("%s: %v", path, err)
		}
		r.expect("")
		r.add("in/a", "v\n1\n")
		r.expect("1")
		r.must(r.source.Check())
	}
}

func TestAppendsAndNewFiles(t *testing.T) {
	upAndDown(t, "*", func(r *rig) {
		r.add("b", "x,")
		r.expect("")
		r.add("b", "v\n0,1\n0,")
		r.expect("1")
		r.add("b", "2\nbroken\n")
		r.add("a", "v\n3\n")
		r.must(os.Symlink("a", r.path("current")))
		r.expect("3 2 !b:4")
		r.expect("")
	})
}

func TestRotation(t *testing.T) {
	for _, path := range []string{"log", "log*"} {
		upAndDown(t, path, func(r *rig) {
			r.add("log", "v\n1\n")
			r.expect("1")
			early := maps.Clone(r.offsets)
			r.add("log", "2\n")
			r.rename("log", "log.1")
			r.add("log", "v\n1\n3\n")
			r.expect("2 1 3")
			r.add("log.1", "4\n")
			r.rename("log.1", "log.2")
			r.rename("log", "log.1")
			r.add("log", "")
			r.expect("4")
			r.add("log", "v\n5\n")
			r.rename("log.1", "log.2")
			r.rename("log", "log.1")
			r.expect("5")
			r.expectReplay(r.offsets, "1 3 5")
			r.expectReplay(early, "")
		})
	}
}

func TestChangesBetweenPollAndRead(t *testing.T) {
	r := newRig(t, "log", "csv")
	r.source.chunkBytes = 4
	r.add("log", "v\n1\n2\n3\n4\n5\n")
	s := r.scan(connectors.Scope{})
	ids, err := s.Poll()
	r.must(err)
	r.rename("log", "log.1")
	r.add("log", "v\n9\n")
	chunk, err := s.Next(ids[0])
	r.must(err)
	r.same(r.show(chunk.Records), nil, "1")
	r.remove("log.1")
	got, err := r.drain(s, r.offsets)
	r.same(got, err, "!log.1:3 9")

	r.add("log", "8\n")
	ids, err = s.Poll()
	r.must(err)
	r.rewrite("log", "v\n7\n6\n")
	if _, err = s.Next(ids[0]); !pgerr.Is(err, pgerr.ObjectNotInPrerequisiteState) {
		t.Fatal(err)
	}
}

func TestCopiesAreNotReadAgain(t *testing.T) {
	upAndDown(t, "in", func(r *rig) {
		r.add("in/a", "v\n1\n")
		r.add("in/b", "v\n2\n")
		r.expect("1 2")
		r.replace("in/a", "v\n1\n3\n")
		r.expect("3")
		r.source.rememberFor = 0
		r.rename("in", "away")
		r.expect("")
		r.must(os.CopyFS(r.path("in"), os.DirFS(r.path("away"))))
		r.add("in/b", "4\n")
		r.expect("4")
		r.expectReplay(r.offsets, "1 3 2 4")
	})
}

func TestDeletedFiles(t *testing.T) {
	upAndDown(t, "*", func(r *rig) {
		r.add("a", "v\n1\n")
		r.expect("1")
		r.remove("a")
		r.add("b", "v\n2\n3\n") // on most file systems, with the same inode
		r.expect("2 3")
		r.add("a", "v\n4\n")
		r.expect("4")
		r.source.rememberFor = 0
		r.remove("b")
		if r.expect(""); len(r.offsets) != 1 {
			r.t.Errorf("%d splits are remembered", len(r.offsets))
		}
	})
}

func TestRewrittenFileStopsTheSource(t *testing.T) {
	long := "v\n" + strings.Repeat("\n", 3*fingerprintBytes)
	for _, text := range []string{"", long, long + "2\n3\n", "w" + long[1:] + "1\n3\n"} {
		upAndDown(t, "*", func(r *rig) {
			r.add("a", long+"1\n")
			r.expect("1")
			r.rewrite("a", text)
			r.expectFailure(pgerr.ObjectNotInPrerequisiteState, `/a" was rewritten in place`)
			r.replace("a", text)
			r.expectFailure(pgerr.ObjectNotInPrerequisiteState, `/a" was replaced`)
			r.rewrite("a", long+"1\n4\n")
			r.expect("4")
			r.rewrite("a", "v\n5\n")
			r.rename("a", "b")
			r.expect("5")
		})
	}
}

func TestLastLineWithoutNewline(t *testing.T) {
	upAndDown(t, "a", func(r *rig) {
		r.add("a", "v\n1\n2")
		if r.expect("1"); !r.scanner.Withholds(time.Now()) {
			r.t.Error("nothing is withheld")
		}
		r.source.stillFor = atOnce
		if r.expect("2"); r.scanner.Withholds(time.Now()) {
			r.t.Error("something is withheld")
		}
		r.add("a", "\r\nx,y\n3")
		r.expect("!a:4 3")
		r.add("a", "4\n")
		r.expect("4")
		r.expectReplay(r.offsets, "1 2 !a:4 3 4")
	})
	r := newRig(t, "a", "csv")
	r.add("a", "v\n1")
	got, err := r.drain(r.scan(connectors.Scope{Once: true}), r.offsets)
	r.same(got, err, "1")
}

func TestRefusedFileIsOneRejection(t *testing.T) {
	noise := make([]byte, 1<<16)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, text := range []string{"\x1f\x8b\x08\x00\n\n", string(noise), "other\n1\n", "v\n" + string(noise)} {
		upAndDown(t, "*", func(r *rig) {
			r.add("a", text)
			r.add("b", "v\n1\n")
			r.source.stillFor = atOnce
			r.expect("!a:1 1")
			r.expect("")
			r.source.rejectEvery = 0
			r.add("a", "more\n")
			r.expect("!a:1")
			r.expect("")
			r.expectReplay(r.offsets, "!a:1 1")
			r.rewrite("a", "v\n2\n")
			r.expect("2")
		})
	}
}

func TestGrowingRefusedFileIsRejectedAtIntervals(t *testing.T) {
	r := newRig(t, "a", "csv")
	r.source.stillFor, r.source.rejectEvery = atOnce, time.Hour
	r.add("a", "other\n1\n")
	r.expect("!a:1")
	r.add("a", "2\n")
	r.expect("")
	r.source.rejectEvery = 0
	r.expect("!a:1")
	r.expect("")
}

func TestGlobWithoutFilesIsAWarning(t *testing.T) {
	r := newRig(t, "zz*.csv", "csv")
	if err := r.source.Check(); !pgerr.Is(err, pgerr.Warning) {
		t.Errorf("got %v", err)
	}
	r.add("zz1.csv", "")
	r.must(r.source.Check())
	r.must(newRig(t, ".", "csv").source.Check())
}

func TestLongRecordIsSkipped(t *testing.T) {
	upAndDown(t, "a", func(r *rig) {
		r.source.chunkBytes, r.source.maxRecordBytes = 8, 32
		r.add("a", "v\n1\n"+strings.Repeat("x", 100))
		r.expect("1 !a:3")
		r.add("a", "x\n2\n\"stray\n3\n"+strings.Repeat("\n", 40)+"4\n")
		r.expect("2 !a:5 3 4")
		r.expectReplay(r.offsets, "1 !a:3 2 !a:5 3 4")
	})
}

func TestIncludes(t *testing.T) {
	var includes []connectors.Field
	for _, c := range Connector.Includes {
		includes = append(includes, connectors.Field{Column: c, Include: c.Name})
	}
	r := newRig(t, "a", "csv", includes...)
	r.add("a", "v,w\n1,a\r\n2,\xff\n")
	r.expect("1 2")
	r.rename("a", "b")
	s := r.scan(connectors.Scope{Until: r.offsets})
	ids, err := s.Poll()
	r.must(err)
	chunk, err := s.Next(ids[0])
	r.must(err)
	want := []*batch.Vector{batch.Of(r.path("a"), r.path("a")), batch.Of[int64](4, 9), batch.Of("1,a", "2,\uFFFD")}
	if got := chunk.Records.Decode().Columns[1:]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v, %v", got[0], got[1], got[2])
	}
}

// However a file's writes, pauses and restarts fall, replays give what the first pass did.
func TestReplayFramesAsTheFirstPassDid(t *testing.T) {
	pieces := map[string][]string{
		"csv":  {"v\n", "a\n", "bb\r\n", "\"c\nd\"\n", "\"stray\n", "e,f\n", "\n", strings.Repeat("x", 70) + "\n"},
		"json": {"{\"v\":\"a\"}\n", "{\"v\":\"bb\"}\r\n", "{\n", "\"v\"\n", "\n", strings.Repeat("x", 70) + "\n"},
	}
	for seed := range uint64(300) {
		random, encoding := rand.New(rand.NewPCG(seed, 0)), []string{"csv", "json"}[seed%2]
		r, text := newRig(t, "a", encoding), pieces[encoding][0]
		for range 25 {
			text += pieces[encoding][random.IntN(len(pieces[encoding]))]
		}
		r.source.maxRecordBytes = 64
		first, second, replayed := r.growAndReplay(random, text, func() {
			r.source.stillFor = []time.Duration{atOnce, time.Hour}[random.IntN(2)]
		})
		slices.Sort(first)
		if slices.Sort(second); !slices.Equal(first, second) || !maps.EqualFunc(replayed, r.offsets, bytes.Equal) {
			t.Fatalf("seed %d: read %q, replayed %q", seed, first, second)
		}
	}
}

func TestDamagedBookmarkIsAnError(t *testing.T) {
	read := extent{length: 300, tail: fingerprint{length: 300}}
	b := bookmark{progress: progress{offset: 300, extent: read, seams: []int64{200}}}
	stored := b.encode()
	if got, err := parseBookmark(stored); err != nil || !reflect.DeepEqual(got, b) {
		t.Fatal(got, err)
	}
	for _, damaged := range [][]byte{nil, stored[:20], stored[:len(stored)-1], append(stored, 127)} {
		if _, err := parseBookmark(damaged); !pgerr.Is(err, pgerr.DataCorrupted) {
			t.Errorf("%x: %v", damaged, err)
		}
	}
}

func TestForeignFileIsNamed(t *testing.T) {
	for head, want := range map[string]string{
		"PAR1\x15\x04": "ENCODE PARQUET", "Obj\x01\x04": "ENCODE AVRO", "PK\x03\x04": ".xlsx", "\xd0\xcf\x11\xe0": ".xls",
		strings.Repeat("\x01\x02\x03\x04\x05\x06", 9): "binary data",
	} {
		for _, encoding := range []string{"csv", "json"} {
			for _, options := range []map[string]string{nil, {"encoding": "latin1"}} {
				r := newRig(t, "a", encoding)
				r.configure(encoding, options)
				r.add("a", head+"\xff\n")
				s := r.scan(connectors.Scope{Once: true})
				ids, err := s.Poll()
				r.must(err)
				chunk, err := s.Next(ids[0])
				r.must(err)
				if got := chunk.Records.Decode().Broken[0]; !strings.Contains(got.Message, want) || len(got.Payload) > 0 {
					t.Errorf("%q as %s gave %q and %q", head, encoding, got.Message, got.Payload)
				}
			}
		}
	}
}
