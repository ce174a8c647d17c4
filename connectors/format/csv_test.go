package format

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/types"
)

// FuzzCSV checks that any file reads the same however it is cut, and whatever columns are wanted.
func FuzzCSV(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,x\n2,\"y\nz\"\r\n3,5\" nail\n,\n",
		"a,b\n1,\"open\n2,\"closed\"\n3,\"\"\"\n\",4\n\"",
		"\ufeffsep=;\r\nTitle\r\n\"B\";A;\"c\nd\"\r\n\"\";1,5;\r\n",
		"a\tb\r1\t\"x\ry\"\r2\t\"z\"z\r",
	} {
		f.Add([]byte(seed))
	}
	for _, seed := range mixtures("a,b\n", "a, b\n", "1", "x", " ", "=", ",", ",", `"`, `"`, `,"`, "\"\n", "\n", "\n", "\r", ";") {
		f.Add(seed)
	}
	fields := declare("a:int4 b:text")
	headed := mustDecoder(f, "csv", fields, nil)
	positional := mustDecoder(f, "csv", fields, map[string]string{"header": "false"})
	f.Fuzz(func(t *testing.T, data []byte) {
		read(t, headed, fields, data)
		read(t, positional, fields, data)
	})
}

// FuzzCSVRoundTrip checks that what encoding/csv writes is read back.
func FuzzCSVRoundTrip(f *testing.F) {
	f.Add("plain", `5" nail, "boxed"`)
	f.Add("two\r\nlines\n", `"`)
	fields := declare("a:text b:text")
	decoder := mustDecoder(f, "csv", fields, map[string]string{"total_rows": "read"})
	// A row that spells the header, in either order, is not read as data.
	header := regexp.MustCompile(`(?i)^\W*(a\W+b|b\W+a)\W*$`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if a == "" || types.CheckText(a+","+b) != nil || header.MatchString(a+","+b) {
			t.Skip()
		}
		var file bytes.Buffer
		if err := csv.NewWriter(&file).WriteAll([][]string{{"b", "a"}, {b, a}, {b, a}}); err != nil {
			t.Fatal(err)
		}
		records, skip, err := decoder.Begin(file.Bytes(), true)
		if err != nil {
			t.Fatal(err)
		}
		body := file.Bytes()[skip:]
		d := records.Decode(body[:records.Cut(body)], all(fields))
		if d.Rows != 2 || d.Columns[0].StringAt(1) != a || d.Columns[1].StringAt(1) != b {
			t.Errorf("%q gave %d rows and %v", body, d.Rows, d.Faults)
		}
	})
}

func TestUnclosedQuoteIsBounded(t *testing.T) {
	const row = "2,a row that must not be swallowed\n"
	rows := maxQuotedSpan/len(row) + 1
	data := []byte("1,\"open\n" + strings.Repeat(row, rows) + "3,a 5\"\n")
	fields := declare("a:int4 b:text")
	records, _, err := mustDecoder(t, "csv", fields, map[string]string{"header": "false"}).Begin(data, false)
	if err != nil {
		t.Fatal(err)
	}
	if n := records.Cut(data[:maxQuotedSpan]); n != 0 {
		t.Errorf("cut at %d while the quote could still close", n)
	}
	d := records.Decode(data[:records.Cut(data)], all(fields))
	if d.Rows != rows+1 || len(d.Faults) != 1 || d.Faults[0].End != int32(len(`1,"open`)) {
		t.Errorf("got %d rows and %v", d.Rows, d.Faults)
	}
}

func TestFieldsAreBounded(t *testing.T) {
	data := []byte(strings.Repeat("1,", maxFields-1) + "\n" + strings.Repeat("1,", maxFields) + "\n2,b\n")
	fields := declare("a:int4 b:text")
	records, _, err := mustDecoder(t, "csv", fields, map[string]string{"header": "false"}).Begin([]byte("1,a\n"), true)
	if err != nil {
		t.Fatal(err)
	}
	d := records.Decode(data, all(fields))
	if d.Rows != 1 || len(d.Faults) != 2 ||
		!strings.Contains(d.Faults[0].Message, "found 100000") || !strings.Contains(d.Faults[1].Message, "more than 100000") {
		t.Errorf("got %d rows and %v", d.Rows, d.Faults)
	}
}
