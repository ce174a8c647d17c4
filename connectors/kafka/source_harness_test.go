package kafka

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// follower drives a source of the topic t, whose records are like {"n": 1}, as the dataflow would.
type follower struct {
	t       *testing.T
	source  *source
	scanner connectors.Scanner
	offsets connectors.Offsets
	ends    map[string]int64
}

// follow creates a source with some more options, given as names and values.
func follow(t *testing.T, k *kafkatest.Cluster, more ...string) *follower {
	t.Helper()
	config := connectors.SourceConfig{
		Name: "s", Options: k.Options(), Format: connectors.Format{Envelope: "plain", Encoding: "json"},
		Fields: []connectors.Field{{Column: types.Column{Name: "n", Type: types.Int8.Type()}}},
	}
	for config.Options["topic"] = "t"; len(more) > 0; more = more[2:] {
		config.Options[more[0]] = more[1]
	}
	created, err := newSource(config)
	succeed(t, err)
	config.Anchor, err = created.(connectors.Anchored).Anchor()
	succeed(t, err)
	created, err = newSource(config)
	succeed(t, err)
	f := &follower{t: t, source: created.(*source), offsets: connectors.Offsets{}, ends: map[string]int64{}}
	f.source.chunkBytes, f.source.fetchBytes = 100, 1000
	return f.scan(connectors.Scope{})
}

func (f *follower) scan(scope connectors.Scope) *follower {
	scope.Wanted = []bool{true}
	f.scanner = f.source.Scan(scope)
	f.t.Cleanup(f.scanner.Close)
	return f
}

// resume starts another pass from where this one has come to.
func (f *follower) resume() *follower {
	f.scanner.Close()
	return f.scan(connectors.Scope{From: maps.Clone(f.offsets)})
}

// expectReplay checks a second pass over what this one has read, which must end at the same offsets.
func (f *follower) expectReplay(want string) {
	f.t.Helper()
	second := &follower{t: f.t, source: f.source, offsets: connectors.Offsets{}, ends: map[string]int64{}}
	second.scan(connectors.Scope{Until: f.offsets}).expect(want)
	if !maps.EqualFunc(second.offsets, f.offsets, slices.Equal) || !maps.Equal(second.ends, f.ends) {
		f.t.Errorf("the replay ends at %v, not %v", second.ends, f.ends)
	}
}

// read polls once, and lists the numbers and the rejections by partition.
func (f *follower) read() (string, error) {
	f.scanner.(connectors.Remote).Insist()
	splits, err := f.scanner.Poll()
	var seen []string
	slices.Sort(splits)
	for len(splits) > 0 && err == nil {
		var chunk *connectors.Chunk
		if chunk, err = f.scanner.Next(splits[0]); chunk != nil {
			seen = append(seen, f.take(splits[0], chunk)...)
		}
		if chunk == nil || chunk.Offset == nil {
			splits = splits[1:]
		}
	}
	return strings.Join(seen, " "), err
}

func (f *follower) take(split string, chunk *connectors.Chunk) (seen []string) {
	if chunk.Records != nil {
		rows := chunk.Records.Decode()
		for row := range rows.Len {
			seen = append(seen, fmt.Sprint(batch.Fixed[int64](rows.Columns[0])[row]))
			if start := chunk.Records.Origin(row).Start; start < f.ends[split] || start >= chunk.End {
				f.t.Errorf("a record starts at %d, in a chunk from %d to %d", start, f.ends[split], chunk.End)
			}
		}
		for _, b := range rows.Broken {
			seen = append(seen, fmt.Sprintf("(%s: %s)", b.Position, b.Message))
		}
		chunk.Records.Release()
	}
	if f.offsets[split], f.ends[split] = chunk.Offset, chunk.End; chunk.Offset == nil {
		delete(f.offsets, split)
		delete(f.ends, split)
	}
	return seen
}

func (f *follower) expect(want string) {
	f.t.Helper()
	if got, err := f.read(); got != want || err != nil {
		f.t.Fatalf("got %q, %v\nwant %q", got, err, want)
	}
}

// impatient makes faults show at once.
func (f *follower) impatient() *follower {
	f.source.patience = time.Millisecond
	return f.resume()
}

// numbered returns the values of the records from one number to another, and counted how read lists them.
func numbered(first, last int) (values []string) {
	for n := first; n <= last; n++ {
		values = append(values, fmt.Sprintf(`{"n": %d, "padding": "abababababababababababababababababab"}`, n))
	}
	return values
}

func counted(first, last int) string {
	var numbers []string
	for n := first; n <= last; n++ {
		numbers = append(numbers, fmt.Sprint(n))
	}
	return strings.Join(numbers, " ")
}

func startTopic(t *testing.T, config kafkatest.Config, partitions int32) *kafkatest.Cluster {
	k := kafkatest.Start(t, config)
	k.Topic("t", partitions)
	return k
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
