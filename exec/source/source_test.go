package source

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"go.uber.org/goleak"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/file"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const lag = 5

// events reads JSON files of (t, a, b bigint, WATERMARK FOR t AS t - lag) from a folder.
func events(t testing.TB, dir string) Config {
	var fields []connectors.Field
	for _, name := range []string{"t", "a", "b"} {
		fields = append(fields, connectors.Field{Column: types.Column{Name: name, Type: types.Int8.Type()}})
	}
	s, err := file.Connector.NewSource(connectors.SourceConfig{
		Options: map[string]string{"path": dir}, Fields: fields, Zone: time.UTC,
		Format: connectors.Format{Envelope: "plain", Encoding: "json"},
	})
	must(t, err)
	return Config{
		Source: s, Wanted: []bool{true, true, true}, Workers: 2, NewExtender: lagging, Timing: Timing{Clock: wall.Manual()},
	}
}

func lagging() Extender {
	var watermarks []int64
	return func(b *batch.Batch, bad []BadValue) (*batch.Batch, []int64, []BadValue) {
		times := batch.Fixed[int64](b.Columns[0])
		watermarks = watermarks[:0]
		for _, at := range times {
			watermarks = append(watermarks, at-lag)
		}
		return b, watermarks, bad
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %.500v, want %.500v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func add(t testing.TB, dir, name, text string) {
	f, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	_, err = f.WriteString(text)
	must(t, err)
	must(t, f.Close())
}

// tally is what a consumer has received.
type tally struct {
	times      []int64
	bad        []BadValue
	rejections []Rejection
	*Progress
	last *Delivery
}

// receive takes deliveries up to one that satisfies done, or to the end.
func (got *tally) receive(t testing.TB, r *Reader, done func(*Delivery) bool) {
	if got.Progress == nil {
		got.Progress = NewProgress(Timing{Clock: wall.Manual()})
	}
	for d := range r.Deliveries() {
		got.Accept(d)
		if d.Batch != nil {
			got.times = append(got.times, batch.Fixed[int64](d.Batch.Columns[0])...)
		}
		if position, known := got.Positions[d.Split]; known {
			var err error
			got.Positions[d.Split], err = ParsePosition(position.Append(nil))
			must(t, err)
		}
		got.bad, got.rejections, got.last = append(got.bad, d.Bad...), append(got.rejections, d.Rejections...), d
		if done(d) {
			return
		}
	}
}

func (got *tally) sync(t *testing.T, r *Reader, token uint64) {
	r.Sync(token)
	got.receive(t, r, func(d *Delivery) bool { return d.Synced >= token })
}

func readAll(t testing.TB, c Config) (got tally) {
	c.Once, got.Progress = true, NewProgress(c.Timing)
	maps.Copy(got.Positions, c.From)
	r := Start(c)
	defer r.Close()
	got.receive(t, r, func(*Delivery) bool { return false })
	return got
}

func TestRejections(t *testing.T) {
	dir := t.TempDir()
	add(t, dir, "f", `{"t":10}
{"t":4,"a":"x"}
{"t":5}
{"t":"x"}
{"a":1}
{"t":20,"a":"x","b":"y"}
{"t":14}
`+"\x00\xff"+strings.Repeat("é", 10000))
	got := readAll(t, events(t, dir))
	var summary []string
	for _, r := range got.rejections {
		summary = append(summary, fmt.Sprint(filepath.Base(r.Position), " ", r.Reason, r.Columns))
		if !utf8.ValidString(r.Payload) || strings.Contains(r.Payload, "\x00") || len(r.Payload) > 2*maxShown {
			t.Errorf("payload %q", r.Payload)
		}
	}
	equal(t, summary, []string{
		"f:2 late[]", "f:4 decode[]", "f:5 decode[]", "f:6 decode[1 2]", "f:7 late[]", "f:8 decode[]",
	})
	equal(t, got.times, []int64{10, 5, 20})
	equal(t, []int32{got.bad[0].Row, got.bad[1].Row}, []int32{2, 2})
	equal(t, got.last.CaughtUp, true)
}

// padded returns records long enough that a few thousand fill several chunks.
func padded(times []int64) string {
	var text strings.Builder
	for _, at := range times {
		fmt.Fprintf(&text, "{\"t\":%d,\"pad\":%q}\n", at, strings.Repeat("x", 500))
	}
	return text.String()
}

func TestLatenessIgnoresWorkersAndRestarts(t *testing.T) {
	var times, want []int64
	random, watermark := rand.New(rand.NewPCG(1, 2)), int64(NoWatermark)
	for i := range int64(10000) {
		at := i + random.Int64N(4*lag)
		if times = append(times, at); at >= watermark {
			want, watermark = append(want, at), max(watermark, at-lag)
		}
	}
	dir := t.TempDir()
	c := events(t, dir)
	var resumed []int64
	for part := range slices.Chunk(times, 3333) {
		add(t, dir, "f", padded(part))
		got := readAll(t, c)
		resumed, c.From = append(resumed, got.times...), got.Positions
	}
	equal(t, resumed, want)

	add(t, dir, "f", padded([]int64{1 << 40}))
	c.From, c.Until = nil, c.From
	for c.Workers = 1; c.Workers < 10; c.Workers *= 3 {
		got := readAll(t, c)
		equal(t, got.times, want)
		equal(t, len(got.rejections), len(times)-len(want))
		equal(t, got.Positions, c.Until)
	}
}

func TestRejectionsAreInFileOrder(t *testing.T) {
	dir := t.TempDir()
	add(t, dir, "f", strings.Repeat(`{"t":1}`+"\n", 8)+`{"t":"x"}`+"\nbroken\n"+`{"t":"y"}`+"\n")
	var positions []string
	for _, r := range readAll(t, events(t, dir)).rejections {
		positions = append(positions, filepath.Base(r.Position))
	}
	equal(t, positions, []string{"f:9", "f:10", "f:11"})
}

func TestLowestWatermarkIsReadFirst(t *testing.T) {
	dir := t.TempDir()
	c := events(t, dir)
	write := func(offset int64) {
		for name, at := range map[string]int64{"a": 300, "b": 100, "c": 200} {
			add(t, dir, name, padded([]int64{at + offset}))
		}
	}
	write(0)
	got := readAll(t, c)
	equal(t, got.times, []int64{300, 100, 200})
	write(1)
	c.From = got.Positions
	equal(t, readAll(t, c).times, []int64{101, 201, 301})
}

func TestFollowingFailingAndRecovering(t *testing.T) {
	dir := t.TempDir()
	r := Start(events(t, dir))
	defer r.Close()
	var got tally
	got.receive(t, r, func(d *Delivery) bool { return d.CaughtUp })
	add(t, dir, "f", padded([]int64{1}))
	got.receive(t, r, func(d *Delivery) bool { return d.Batch != nil })

	must(t, os.Truncate(filepath.Join(dir, "f"), 0))
	for token := range uint64(2) {
		got.sync(t, r, token+1)
		equal(t, pgerr.Is(got.last.Err, pgerr.ObjectNotInPrerequisiteState), true)
	}
	add(t, dir, "f", padded([]int64{1, 2}))
	got.receive(t, r, func(d *Delivery) bool { return d.Recovered })
	add(t, dir, "f", `{"t":3}`)
	got.sync(t, r, 3)
	equal(t, got.times, []int64{1, 2, 3})
	must(t, got.last.Err)
}

func TestSyncEndsThoughALineKeepsGrowing(t *testing.T) {
	dir := t.TempDir()
	add(t, dir, "f", "{\"t\":1}\n{")
	r := Start(events(t, dir))
	defer r.Close()
	r.Sync(1)
	for {
		select {
		case d := <-r.Deliveries():
			if equal(t, len(d.Rejections), 0); d.Synced == 1 {
				return
			}
		case <-time.After(time.Millisecond):
			add(t, dir, "f", " ")
		}
	}
}

func TestOnceReaderEndsAfterAnError(t *testing.T) {
	got := readAll(t, events(t, filepath.Join(t.TempDir(), "absent")))
	equal(t, pgerr.Is(got.last.Err, pgerr.UndefinedFile), true)
}

func TestCloseUnderBackPressure(t *testing.T) {
	dir := t.TempDir()
	for i := range 50 {
		add(t, dir, fmt.Sprint(i), padded([]int64{1}))
	}
	woken := make(chan struct{}, 100)
	c := events(t, dir)
	c.Wake = func() { woken <- struct{}{} }
	r := Start(c)
	for range queuedDeliveries {
		<-woken
	}
	r.Close()
	left := 0
	for range r.Deliveries() {
		left++
	}
	equal(t, left <= queuedDeliveries+1, true)
}

func BenchmarkReadFile(b *testing.B) {
	var text strings.Builder
	for i := range 300_000 {
		fmt.Fprintf(&text, "{\"t\":%d,\"a\":%d,\"b\":%d,\"extra\":%q}\n", i, i%1000, 7*i, strings.Repeat("x", 150))
	}
	dir := b.TempDir()
	add(b, dir, "f", text.String())
	c := events(b, dir)
	c.Once = true
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		r, progress := Start(c), NewProgress(c.Timing)
		for d := range r.Deliveries() {
			progress.Accept(d)
			must(b, d.Err)
		}
		r.Close()
	}
}

func BenchmarkIdlePoll(b *testing.B) {
	dir := b.TempDir()
	for i := range 10_000 {
		add(b, dir, fmt.Sprint(i), "")
	}
	scanner := events(b, dir).Source.Scan(connectors.Scope{})
	defer scanner.Close()
	for b.Loop() {
		_, err := scanner.Poll()
		must(b, err)
	}
}
