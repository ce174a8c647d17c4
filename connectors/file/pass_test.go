package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func zstded(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

func utf16(text string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return wide
}

// letters is a container with a block for each letter, which ends at a full stop. It fails at ! and panics at ? and #.
type letters struct {
	file *io.SectionReader
	next int64
}

func (letters) Open(file *io.SectionReader, from int64, _ []bool) (format.Blocks, error) {
	return &letters{file, from}, nil
}

func (l *letters) Close() {}

func (l *letters) Next() (*format.Block, error) {
	letter := make([]byte, 1)
	if _, err := l.file.ReadAt(letter, l.next); err != nil {
		return nil, format.ErrShort
	}
	switch l.next++; letter[0] {
	case '.':
		return nil, nil
	case '!':
		return nil, errors.New("bad block")
	case '?':
		panic("bad block")
	}
	decode := func() *format.Decoded {
		if letter[0] == '#' {
			panic("bad record")
		}
		return &format.Decoded{Columns: []*batch.Vector{batch.Of(string(letter))}, Rows: 1, Starts: []int32{0}}
	}
	return &format.Block{Records: 1, Decode: decode, Show: func(int) []byte { return letter }}, nil
}

func TestContainers(t *testing.T) {
	upAndDown(t, "*", func(r *rig) {
		r.source.decoder, r.source.container = nil, letters{}
		r.add("a", "ab")
		if r.expect("a b"); !r.scanner.Withholds(time.Now()) {
			r.t.Error("nothing is withheld")
		}
		early := maps.Clone(r.offsets)
		r.add("a", "c.")
		r.add("b", "d!e.")
		r.add("c", "f#g?h.")
		r.add("d", gzipped("ij."))
		r.add("e", "k")
		r.expect("c d !b:2 f !c:2 g !c:4 i j k")
		r.source.stillFor = atOnce
		r.expect("!e:2")
		r.expect("")
		r.add("e", "l.")
		r.expect("l")
		r.expectReplay(early, "a b")
		r.expectReplay(r.offsets, "a b c d !b:2 f !c:2 g !c:4 i j k l")
		r.rewrite("a", "xyz.")
		r.expectFailure(pgerr.ObjectNotInPrerequisiteState, "rewritten in place")
	})
}

func TestCompressedFiles(t *testing.T) {
	for _, pack := range []func(string) string{gzipped, zstded} {
		upAndDown(t, "*", func(r *rig) {
			r.add("a", pack("v\n1\n")+pack("2\n3"))
			r.expect("1 2")
			member := pack("4\nx,y\n5\n")
			r.add("a", member[:8])
			r.expect("")
			r.source.stillFor = atOnce
			r.expect("!a:4")
			r.expect("")
			r.add("a", member[8:])
			r.add("b", pack("v\n6\n")+"this is not a member")
			r.add("c", pack("other\n7\n"))
			r.add("d", pack(""))
			r.expect("34 5 !a:5 6 !b:3 !c:1")
			r.expect("")
			r.expectReplay(r.offsets, "1 2 34 5 !a:5 6 !b:3 !c:1")
			r.rewrite("c", pack("v\n7"))
			r.expect("7")
		})
	}
}

func TestBombIsNotHeld(t *testing.T) {
	r := newRig(t, "a", "csv")
	r.source.chunkBytes, r.source.maxRecordBytes = 1<<10, 1<<16
	r.add("a", gzipped("v\n1\n"+strings.Repeat("x", 8<<20)+"\n2\n"))
	s := r.scan(connectors.Scope{Once: true}).(*scanner)
	ids, err := s.Poll()
	r.must(err)
	for range 100 {
		_, err = s.Next(ids[0])
		if r.must(err); cap(s.passing[0].pass.text.held) > 1<<19 {
			t.Fatalf("%d bytes are held", cap(s.passing[0].pass.text.held))
		}
	}
	got, err := r.drain(s, r.offsets)
	r.same(got, err, "2")
}

func TestFilesReadInTurns(t *testing.T) {
	r := newRig(t, "*", "csv")
	r.source.chunkBytes = 4
	for i := range maxPasses + 2 {
		r.add(fmt.Sprint(i), gzipped("v\n1\n2\n3\n"))
	}
	s := r.scan(connectors.Scope{Once: true})
	ids, err := s.Poll()
	r.must(err)
	for _, want := range []string{"1", "2 3"} {
		for _, id := range ids {
			chunk, err := s.Next(id)
			r.same(r.show(chunk.Records), err, want)
		}
	}
}

func TestJSONThatIsNotInLines(t *testing.T) {
	for text, want := range map[string]string{
		`[{"v":"a"},{"v":"],\"{"} , {"w":[{"v":1}],"v":"c"}]`:      `a ],"{ c`,
		"\ufeff[\r\n {\r\n  \"v\": 1\r\n }\r\n]\r\n[{\"v\":2}]":    "1 2",
		"{\n \"v\": 1,\n \"w\": [\n{\"v\":9}\n]\n}\n{\n \"v\": 2}": "1 2",
		`[{"v":1},7,{"v":},"x",{"v":2}]`:                           "1 2 !a:2 !a:3 !a:4",
		"[\n{\"v\":\"open},\n{\"v\":1,\n{\"v\":2}\n]":              "2 !a:1 !a:2",
		"[{\"v\":\"two\nlines\"},{\"v\":1}]":                       "1 !a:1",
		`[{"v":1},{"v":2`:                                          "1 !a:2",
		`[{"v":`:                                                   "!a:1",
		"[]":                                                       "",
		"[INFO] started\n{\"v\":1}\n":                              "1 !a:1",
	} {
		for _, pack := range []func(string) string{strings.Clone, gzipped} {
			r := newRig(t, "a", "json")
			r.add("a", pack(text))
			got, err := r.drain(r.scan(connectors.Scope{Once: true}), r.offsets)
			r.same(got, err, want)
			r.expectReplay(r.offsets, want)
		}
	}
}

func TestCharsets(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"windows-1252", "\xe9,v\n1,\x80\xe9\n\xe9\n", "€é !a:3"},
		{"latin1", gzipped("v\n\xe9\n"), "é"},
		{"latin1", "\ufeffv\né\n", "é"},
		{"latin1", utf16("v\né\n"), "é"},
		{"utf-8", utf16("v\r\né😀\r\n"), "é😀"},
		{"utf-16le", utf16("v\né\n")[2:], "é"},
		{"shift_jis", "v\n\x83\x5c\n", "ソ"},
	} {
		upAndDown(t, "a", func(r *rig) {
			r.configure("csv", map[string]string{"encoding": c.name})
			var got []string
			for i := range len(c.text) {
				r.add("a", c.text[i:i+1])
				more, err := r.read()
				r.must(err)
				got = append(got, more...)
			}
			r.same(got, nil, c.want)
			r.expectReplay(r.offsets, c.want)
		})
	}
}

// However a file that needs a pass is written, it gives each record once, and replays do too.
func TestPassesSurviveGrowthAndRestarts(t *testing.T) {
	var want, objects []string
	for i := range 30 {
		want, objects = append(want, fmt.Sprint("é", i)), append(objects, fmt.Sprintf("{\n\"v\": \"é%d\"}", i))
	}
	array := "[" + strings.Join(objects, ",") + "]"
	front, back := array[:99], array[99:]
	texts := []string{array, utf16(array), gzipped(front) + gzipped(back), zstded(front) + zstded(back)}
	for seed := range uint64(24) {
		random, text, r := rand.New(rand.NewPCG(seed, 0)), texts[seed%4], newRig(t, "a", "json")
		first, second, _ := r.growAndReplay(random, text, func() {})
		if !slices.Equal(first, want) || !slices.Equal(second, want) {
			t.Fatalf("seed %d: read %q, replayed %q", seed, first, second)
		}
	}
}
