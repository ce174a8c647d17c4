package file

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/tests/s3"
)

// newObjectRig reads CSV from a bucket, and lists it anew for each read.
func newObjectRig(t *testing.T, server *s3.Server, path string) *rig {
	r := newRig(t, ".", "csv")
	s, err := newSource(connectors.SourceConfig{
		Options: server.Options(path), Fields: r.source.fields,
		Format: connectors.Format{Envelope: "plain", Encoding: "csv"},
	})
	r.must(err)
	r.source, r.restarts = s.(*source), true
	return r
}

// gzipStored does not compress, so that a long text takes several requests.
func gzipStored(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestObjects(t *testing.T) {
	server := s3.Start(t)
	t.Run("paths", func(t *testing.T) {
		server.PutAll(map[string]string{
			"p/a.csv": "v\na", "p/a.csv2": "v\nb\n", "p/c d+%41é.gz": gzipStored("v\nc\n"), "p/_SUCCESS": "v\nhidden\n",
			"p/x/d.csv": "v\nd\n", "p/y/e.csv": "v\ne\n", "p/.z/f.csv": "v\nhidden\n", "pp/g.csv": "v\ng\n", "p/empty": "",
		})
		for path, want := range map[string]string{
			"p/": "a b c", "p": "a b c", "p/a.csv": "a", "p/*.csv": "a", "p/*/?.csv": "d e", "p/*/e.csv": "e",
			"p?/": "g", "p/*/": "d e", "p/[x]": "", "p/.*/": "hidden", "none/": "", "": "",
		} {
			r := newObjectRig(t, server, path)
			r.expect(want)
			r.expect("")
			r.expectReplay(r.offsets, want)
		}
		for path, code := range map[string]pgerr.Code{"p/b.csv": pgerr.UndefinedFile, "p/*.json": pgerr.Warning} {
			if err := newObjectRig(t, server, path).source.Check(); !pgerr.Is(err, code) {
				t.Errorf("%s: got %v, want %s", path, err, code)
			}
		}
	})
	t.Run("pages", func(t *testing.T) {
		contents, want := map[string]string{}, ""
		for i := range 1050 {
			contents[fmt.Sprintf("many/%04d.csv", i)], want = fmt.Sprintf("v\n%d\n", i), fmt.Sprint(want, " ", i)
		}
		server.PutAll(contents)
		newObjectRig(t, server, "many/").expect(want)
	})
	// The two versions have the same length and the same ends.
	filler := strings.Repeat(strings.Repeat("x", 999)+"\n", 1500)
	for name, pack := range map[string]func(string) string{"plain": strings.Clone, "gzip": gzipStored} {
		t.Run("overwritten "+name, func(t *testing.T) {
			first, second := pack("v\n"+filler+"old\n"+filler), pack("v\n"+filler+"new\n"+filler)
			server.Put(name, first)
			r := newObjectRig(t, server, name)
			scan := r.scan(connectors.Scope{})
			defer scan.Close()
			ids, err := scan.Poll()
			r.must(err)
			var got []string
			for err == nil {
				var chunk *connectors.Chunk
				if chunk, err = scan.Next(ids[0]); chunk == nil {
					break
				}
				got, r.offsets[ids[0]] = append(got, r.show(chunk.Records)...), chunk.Offset
				server.Put(name, second)
			}
			if !pgerr.Is(err, pgerr.ObjectNotInPrerequisiteState) {
				t.Fatalf("read %d rows, and then %v", len(got), err)
			}
			r.expectFailure(pgerr.ObjectNotInPrerequisiteState, "was overwritten")
			server.Put(name, first)
			rest, err := r.read()
			r.same(append(got, rest...), err, filler+"old\n"+filler)
		})
	}
}

func TestObjectOptions(t *testing.T) {
	const endpoint = "s3.endpoint_url"
	for _, bad := range []map[string]string{
		{"path": "s3://"}, {"path": "s3://a:b@lake/"}, {"path": "s3://lake/a/../b"}, {"path": "s3://lake//a"},
		{endpoint: ""}, {endpoint: "127.0.0.1:1"}, {endpoint: "http://127.0.0.1:1/lake"},
		{"s3.region_name": "a.b/"}, {"s3.credentials.access": "alone"}, {refreshOption: "0"}, {"path": "/local"},
	} {
		options := map[string]string{"path": "s3://lake/", endpoint: "http://127.0.0.1:1"}
		maps.Copy(options, bad)
		if _, err := parseSite(options); !pgerr.Is(err, pgerr.InvalidParameterValue) {
			t.Errorf("%v: got %v", bad, err)
		}
	}
	for path, valid := range map[string]bool{
		"hdfs://me@127.0.0.1,[::1]:9000/a/*.csv": true, "hdfs:///a": false, "hdfs://me:secret@127.0.0.1/a": false,
	} {
		if _, err := parseSite(map[string]string{"path": path}); valid != (err == nil) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestReadAheadServesInterleavedRuns(t *testing.T) {
	const runs, runBytes, step = 20, 2 << 20, 10_000
	content := make([]byte, runs*runBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	var ahead readAhead
	var requests, fetched int
	fetch := func(into []byte, at int64) error {
		requests, fetched = requests+1, fetched+copy(into, content[at:])
		return nil
	}
	for offset := 0; offset+step <= runBytes; offset += step {
		for run := range runs {
			got, at := make([]byte, step), run*runBytes+offset
			err := ahead.fill(entry{size: runs * runBytes}, got, int64(at), fetch)
			if err != nil || !bytes.Equal(got, content[at:at+step]) || ahead.bytes > maxAheadBytes {
				t.Fatalf("at %d, holding %d: %v", at, ahead.bytes, err)
			}
		}
	}
	if requests > 8*runs || fetched > len(content)*3/2 {
		t.Errorf("%d requests fetched %d bytes for %d", requests, fetched, len(content))
	}
}
