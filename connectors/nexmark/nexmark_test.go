package nexmark

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// scan starts a pass over all columns of a source with options such as "table.type=Bid event.num=5".
func scan(t testing.TB, options string, scope connectors.Scope) connectors.Scanner {
	t.Helper()
	given := map[string]string{}
	for option := range strings.FieldsSeq(options) {
		name, value, _ := strings.Cut(option, "=")
		given["nexmark."+name] = value
	}
	resolved, err := connectors.Resolve(Connector.SourceOptions, given)
	if err != nil {
		t.Fatal(err)
	}
	config := connectors.SourceConfig{Options: resolved}
	columns, _ := describe(config)
	for _, c := range columns {
		config.Fields, scope.Wanted = append(config.Fields, connectors.Field{Column: c}), append(scope.Wanted, true)
	}
	s, err := newSource(config)
	if err != nil {
		t.Fatal(err)
	}
	return s.Scan(scope)
}

// poll returns the rows that are due as sorted text, and notes the offsets after them.
func poll(t *testing.T, s connectors.Scanner, offsets connectors.Offsets) (rows []string) {
	t.Helper()
	splits, err := s.Poll()
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range splits {
		for chunk, _ := s.Next(id); chunk != nil; chunk, _ = s.Next(id) {
			decoded := chunk.Records.Decode()
			for row := range decoded.Len {
				var text []byte
				for _, column := range decoded.Columns {
					text = append(codec.TextPrinter(column.Kind, time.UTC)(text, column, row), '|')
				}
				rows = append(rows, string(text))
			}
			offsets[id] = chunk.Offset
		}
	}
	slices.Sort(rows)
	return rows
}

func readAll(t *testing.T, options string) []string {
	t.Helper()
	return poll(t, scan(t, options, connectors.Scope{Once: true}), connectors.Offsets{})
}

func TestEachEventIsInOneTable(t *testing.T) {
	for event := range int64(3 * eventsInRound) {
		owners := 0
		for _, table := range tables {
			if row := table.rowsAmong(event); table.rowsAmong(event+1) > row && table.eventOf(row) == event {
				owners++
			}
		}
		if owners != 1 {
			t.Errorf("event %d is in %d tables", event, owners)
		}
	}
}

func TestRowsDependOnTheSeedAlone(t *testing.T) {
	for name := range tables {
		options := "event.num=5003 table.type=" + name
		want := readAll(t, options)
		for _, splits := range []string{"2", "7", "1024"} {
			if !slices.Equal(readAll(t, options+" split.num="+splits), want) {
				t.Errorf("%s has other rows in %s splits", name, splits)
			}
		}
		if slices.Equal(readAll(t, options+" seed=1"), want) {
			t.Errorf("%s has the same rows under another seed", name)
		}
	}
}

func TestPaceResumeAndReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const options = "table.type=Bid split.num=3"
		var all []string
		offsets := connectors.Offsets{}
		for range 3 {
			s := scan(t, options, connectors.Scope{From: maps.Clone(offsets)})
			for _, due := range []int{0, 92, 92} {
				rows := poll(t, s, offsets)
				if all = append(all, rows...); len(rows) != due {
					t.Fatalf("%d rows are due, want %d", len(rows), due)
				}
				time.Sleep(10 * time.Millisecond)
			}
			time.Sleep(time.Hour)
		}
		slices.Sort(all)
		if !slices.Equal(all, readAll(t, options+" event.num=600")) {
			t.Error("resuming changed the rows")
		}
		if !slices.Equal(all, poll(t, scan(t, options, connectors.Scope{Until: offsets}), connectors.Offsets{})) {
			t.Error("replaying changed the rows")
		}
	})
}

func TestBacklogIsBounded(t *testing.T) {
	for _, gap := range []string{"0", "1"} {
		synctest.Test(t, func(t *testing.T) {
			s := scan(t, "table.type=Person min.event.gap.in.ns="+gap, connectors.Scope{})
			for range 3 {
				_, _ = s.Poll()
				time.Sleep(time.Hour)
			}
			if got, want := s.Status("0").Unread, people.rowsAmong(maxBacklog); got != want {
				t.Errorf("gap %s: %d rows are due, want %d", gap, got, want)
			}
		})
	}
}

func TestDamagedOffset(t *testing.T) {
	s := scan(t, "table.type=Bid", connectors.Scope{From: connectors.Offsets{"0": {1}}})
	if _, err := s.Poll(); !pgerr.Is(err, pgerr.DataCorrupted) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkBids(b *testing.B) {
	s, rows := scan(b, "table.type=Bid min.event.gap.in.ns=0", connectors.Scope{}), 0
	for b.Loop() {
		_, _ = s.Poll()
		chunk, _ := s.Next("0")
		rows += chunk.Records.Decode().Len
	}
	b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
}
