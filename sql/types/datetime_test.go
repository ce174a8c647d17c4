package types

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var testedTimeTypes = map[string]Type{
	"date":                      {Kind: DateKind},
	"timestamp":                 {Kind: TimestampKind},
	"timestamp(0)":              {Kind: TimestampKind, Limited: true},
	"timestamptz":               {Kind: TimestamptzKind},
	"timestamptz(2)":            {Kind: TimestamptzKind, Limited: true, Precision: 2},
	"interval":                  {Kind: IntervalKind},
	"interval year":             {Kind: IntervalKind, Limited: true, Precision: 6, Scale: maskYear},
	"interval year to month":    {Kind: IntervalKind, Limited: true, Precision: 6, Scale: maskYear | maskMonth},
	"interval day":              {Kind: IntervalKind, Limited: true, Precision: 6, Scale: maskDay},
	"interval day to hour":      {Kind: IntervalKind, Limited: true, Precision: 6, Scale: maskDay | maskHour},
	"interval minute":           {Kind: IntervalKind, Limited: true, Precision: 6, Scale: maskMinute},
	"interval minute to second": {Kind: IntervalKind, Limited: true, Precision: 6, Scale: maskMinute | maskSecond},
	"interval second(1)":        {Kind: IntervalKind, Limited: true, Precision: 1, Scale: maskSecond},
}

// TestDatetimeInput checks PostgreSQL 15's answers. A line has, between tabs, the time zone, the type, the input,
// and the output in brackets or an error.
func TestDatetimeInput(t *testing.T) {
	data, err := os.ReadFile("testdata/datetime.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		text, err := reprintTime(cells[0], testedTimeTypes[cells[1]], cells[2])
		got := fmt.Sprintf("[%s]", text)
		if err != nil {
			got = fmt.Sprint(pgerr.From(err).Code, " ", err)
		}
		if got != cells[3] {
			t.Errorf("%q: got %s, want %s", cells[:3], got, cells[3])
		}
	}
}

func reprintTime(zoneName string, t Type, input string) ([]byte, error) {
	zone, err := LoadZone(zoneName)
	if err == nil {
		zone, err = LoadZone(zone.String()) // as a stored view does
	}
	if err != nil {
		return nil, err
	}
	switch t.Kind {
	case DateKind:
		date, err := ParseDate(input)
		return date.AppendText(nil), err
	case TimestampKind:
		ts, err := ParseTimestamp(input)
		if err == nil {
			ts, err = ts.Fit(t)
		}
		return ts.AppendText(nil), err
	case TimestamptzKind:
		ts, err := ParseTimestamptz(input, zone)
		if err == nil {
			ts, err = ts.Fit(t)
		}
		return ts.AppendText(nil, zone), err
	default:
		v, err := ParseInterval(input, t)
		return v.AppendText(nil), err
	}
}

func TestClockWordsAreRefused(t *testing.T) {
	for _, input := range []string{"now", "Today", "tomorrow 12:00", "yesterday"} {
		if _, err := ParseTimestamp(input); !pgerr.Is(err, pgerr.FeatureNotSupported) {
			t.Errorf("%q: %v", input, err)
		}
	}
}

func TestAmbiguousDate(t *testing.T) {
	for input, want := range map[string]bool{
		"01/02/2024": true, "1-2-24": true, "01.02.2024 10:30 PM": true, "01/01/2024": false, "01/13/2024": false,
		"13/01/2024": false, "2024-01-02": false, "2 Jan 2024": false, "Jan 2 2024": false, "240102": false, "": false,
	} {
		if AmbiguousDate(input) != want {
			t.Errorf("AmbiguousDate(%q) is not %v", input, want)
		}
	}
}

func TestCalendarAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		date := Date(JulianEpoch + random.Int64N(lastDate>>random.IntN(10)))
		want := time.Unix(int64(date)*86400, 0).UTC()
		year, month, day := date.Civil()
		got := [...]int{year, month, day, date.YearDay(), int(date.Weekday()), 0, 0}
		expected := [...]int{want.Year(), int(want.Month()), want.Day(), want.YearDay(), int(want.Weekday()), 0, 0}
		got[5], got[6] = date.ISOWeek()
		expected[5], expected[6] = want.ISOWeek()
		if got != expected || EpochDays(year, month, day) != int64(date) || !IsCalendarDay(year, month, day) {
			t.Fatalf("day %d: got %v, want %v", date, got, expected)
		}
	}
}

func TestISOPathAgreesWithGeneralParser(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	forms := []string{
		"2024-02-29", "2024-02-29T23:59:59Z", "1999-12-31 00:10:20.123456789+05:30", "0001-01-01 12:00:00.5-0800",
	}
	const alphabet = "0123456789012345-+:./;TZ \x00\xb0\xff"
	for range 50_000 {
		text := []byte(forms[random.IntN(len(forms))])
		for range 2 {
			text[random.IntN(len(text))] = alphabet[random.IntN(len(alphabet))]
		}
		input := string(text[:len(text)-random.IntN(2)*random.IntN(len(text))])
		got, gotErr := ParseTimestamptz(input, time.UTC)
		want, wantErr := parseAnyTimestamp(input, TimestamptzKind, time.UTC)
		if got != want || (gotErr == nil) != (wantErr == nil) {
			t.Fatalf("%q: got %d, %v; want %d, %v", input, got, gotErr, want, wantErr)
		}
	}
}

func TestIntervalKeysSortAsIntervals(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	draw := func() Interval {
		return Interval{random.Int32N(3) - 1, random.Int32N(61) - 30, (random.Int64N(9) - 4) * 12 * MicrosPerHour}
	}
	for range 10_000 {
		if v, w := draw(), draw(); bytes.Compare(v.AppendKey(nil), w.AppendKey(nil)) != v.Compare(w) {
			t.Fatalf("the keys of %v and %v are out of order", v, w)
		}
	}
}

func BenchmarkParseTimestamptz(b *testing.B) {
	for _, input := range []string{"2024-05-17 20:38:40", "2024-05-17T20:38:40.123Z", "May 17, 2024 8:38 PM"} {
		b.Run(input, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = ParseTimestamptz(input, time.UTC)
			}
		})
	}
}

func BenchmarkTimestampText(b *testing.B) {
	var text []byte
	for b.Loop() {
		text = Timestamp(1715978320123000).AppendText(text[:0])
	}
}

func TestWallClockForgetsStaleOffsets(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, name := range []string{"America/Ciudad_Juarez", "America/Nuuk", "Australia/Lord_Howe", "ABC5DEF", "3"} {
		zone, err := LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		clock, at := NewWallClock(zone), time.Date(2023, 1, 1, 0, 0, 0, 0, zone)
		for range 20_000 {
			at = at.Add(time.Duration(random.IntN(1001)-500) * time.Hour)
			if _, want := at.Zone(); clock.Offset(TimestamptzOf(at)) != int64(want) {
				t.Fatalf("%s: wrong offset at %v", name, at)
			}
		}
	}
}
