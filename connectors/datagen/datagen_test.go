package datagen

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// define makes a source of one column, c, from options such as "min=1 datagen.rows=5".
func define(t types.Type, options string) (connectors.Source, error) {
	given := map[string]string{}
	for option := range strings.FieldsSeq(options) {
		name, value, _ := strings.Cut(option, "=")
		if !strings.Contains(name, ".") {
			name = "fields.c." + name
		}
		given[name] = value
	}
	resolved, err := connectors.Resolve(Connector.SourceOptions, given)
	if err != nil {
		return nil, err
	}
	fields := []connectors.Field{{Column: types.Column{Name: "c", Type: t}}}
	return newSource(connectors.SourceConfig{Options: resolved, Fields: fields, Zone: time.FixedZone("", -3600)})
}

func scan(t *testing.T, column types.Type, options string, scope connectors.Scope) connectors.Scanner {
	t.Helper()
	s, err := define(column, options)
	if err != nil {
		t.Fatal(err)
	}
	scope.Wanted = []bool{true}
	return s.Scan(scope)
}

// poll returns the rows that are due, as text, and the offset after them.
func poll(t *testing.T, s connectors.Scanner) (values []string, offsets connectors.Offsets) {
	t.Helper()
	if _, err := s.Poll(); err != nil {
		t.Fatal(err)
	}
	for chunk, _ := s.Next(onlySplit); chunk != nil; chunk, _ = s.Next(onlySplit) {
		column := chunk.Records.Decode().Columns[0]
		for row := range column.Len {
			values = append(values, string(codec.TextPrinter(column.Kind, time.UTC)(nil, column, row)))
		}
		offsets = connectors.Offsets{onlySplit: chunk.Offset}
	}
	return values, offsets
}

func limited(k types.Kind, precision, scale int32) types.Type {
	return types.Type{Kind: k, Limited: true, Precision: precision, Scale: scale}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		column        types.Type
		options, want string
	}{
		{types.Bool.Type(), "", `([tf];){10}`},
		{types.Int2.Type(), "min=-1 max=1", `((-1|0|1);){10}`},
		{types.Int2.Type(), "kind=sequence start=32766", `32766;32767;`},
		{types.Int4.Type(), "kind=SEQUENCE start=-1 end=20", `-1;0;(\d+;){19}20;`},
		{types.Int8.Type(), "min=-9223372036854775808 max=9223372036854775807", `(-?\d{15,};){10}`},
		{types.Int8.Type(), "kind=sequence start=-9223372036854775807 datagen.rows=1", `-9223372036854775807;`},
		{types.Float4.Type(), "min=1 max=2", `(1\.\d+;){10}`},
		{types.Float8.Type(), "kind=sequence datagen.rows=3", `0;1;2;`},
		{types.NumericKind.Type(), "min=1 max=1.999", `(1\.\d{3};){10}`},
		{limited(types.NumericKind, 3, 1), "", `(\d\d?\.\d;){10}`},
		{limited(types.NumericKind, 38, 20), "", `(0\.\d{20};){10}`},
		{limited(types.NumericKind, 3, 2), "kind=sequence start=8", `8.00;9.00;`},
		{types.Text.Type(), "length=3", `(\w{3};){10}`},
		{limited(types.Varchar, 4, 0), "", `(\w{4};){10}`},
		{types.Text.Type(), "values=a,b", `([ab];){10}`},
		{types.DateKind.Type(), "values=2020-01-01,2021-01-01 kind=sequence", `(2020-01-01;2021-01-01;){5}`},
		{types.DateKind.Type(), "", `(1999-12-31;){10}`},
		{types.TimestampKind.Type(), "datagen.rows=2", `1999-12-31 23:00:00;1999-12-31 23:00:00.1;`},
		{limited(types.TimestamptzKind, 0, 0), "max_past=1h", `(1999-12-31 23:\d\d:\d\d\+00;){10}`},
		{types.IntervalKind.Type(), "min=1d max=25h", `(1 day 00:[\d:.]+;){10}`},
		{limited(types.TimeKind, 0, 0), "", `(\d\d:\d\d:\d\d;){10}`},
		{limited(types.Char, 4, 0), "length=2", `(\w\w  ;){10}`},
		{types.ByteaKind.Type(), "length=2", `(\\x\w{4};){10}`},
		{types.UUIDKind.Type(), "", `(\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12};){10}`},
		{types.JSONBKind.Type(), "max=9", `(\{"value": \d\};){10}`},
	} {
		synctest.Test(t, func(t *testing.T) { // whose clock starts at 2000-01-01
			got, _ := poll(t, scan(t, c.column, c.options, connectors.Scope{Once: true}))
			if !regexp.MustCompile("^" + c.want + "$").MatchString(strings.Join(got, ";") + ";") {
				t.Errorf("%v %s: got %q", c.column, c.options, got)
			}
		})
	}
}

func TestBadOptions(t *testing.T) {
	for _, c := range []struct {
		kind          types.Kind
		options, want string
	}{
		{types.Int4, "datagen.rows.per.second=NaN", "from 0.001"},
		{types.Int4, "datagen.rows=-1", "not negative"},
		{types.Int4, "fields.d.min=1", `column "d"`},
		{types.Int4, "mni=1", `Perhaps you meant "fields.c.min"`},
		{types.Int4, "kind=other", "random, sequence"},
		{types.Int4, "min=x", "invalid input syntax"},
		{types.Int4, "min=40000", "min is not above max"},
		{types.Int4, "start=1", "kind, max, min, seed, values"},
		{types.Int4, "values=1,x", "invalid input syntax"},
		{types.Int2, "kind=sequence end=40000", "cannot count that far"},
		{types.Float8, "max=Infinity", "finite"},
		{types.NumericKind, "max=1e30", "18 digits"},
		{types.NumericKind, "min=x", "invalid input syntax"},
		{types.Text, "kind=sequence", "needs a list"},
		{types.ArrayOf(types.Int4), "", "of type integer[] is not supported"},
		{types.Text, "length=1000000", "0 to 4096"},
		{types.TimestampKind, "max_past=100000000y", "1000 years"},
	} {
		_, err := define(c.kind.Type(), c.options)
		if err == nil || !strings.Contains(err.Error()+pgerr.From(err).Hint, c.want) {
			t.Errorf("%v %s: got %#v", c.kind, c.options, err)
		}
	}
}

func TestPaceResumeAndReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		column, options := types.TimestamptzKind.Type(), "max_past=1s"
		var all []string
		var offsets connectors.Offsets
		for range 3 {
			s := scan(t, column, options, connectors.Scope{From: offsets})
			for _, due := range []int{1, 2, 3} {
				got, after := poll(t, s)
				if all, offsets = append(all, got...), after; len(got) != due {
					t.Fatalf("%d rows are due, want %d", len(got), due)
				}
				time.Sleep(250 * time.Millisecond)
			}
			time.Sleep(time.Hour)
		}
		if got, _ := poll(t, scan(t, column, options, connectors.Scope{Until: offsets})); !slices.Equal(got, all) {
			t.Errorf("replayed %q, want %q", got, all)
		}
	})
}
