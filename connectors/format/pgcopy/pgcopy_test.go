package pgcopy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cockroachdb/datadriven"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var columns = []types.Column{{Name: "a", Type: types.Int4.Type()}, {Name: "b", Type: types.Text.Type()}}

func options(clause string, from bool) (Options, error) {
	statements, err := parser.Parse("COPY t FROM STDIN " + clause)
	if err != nil {
		return Options{}, err
	}
	return ParseOptions(statements[0].Node.(*pg.CopyStmt).Options, from, columns)
}

// convert copies data into t (a integer, b text) and out again.
func convert(data io.Reader, from, to string) (string, error) {
	in, inErr := options(from, true)
	out, outErr := options(to, false)
	if err := errors.Join(inErr, outErr); err != nil {
		return "", err
	}
	var result strings.Builder
	r, w := NewReader(data, "t", columns, in, time.UTC), NewWriter(&result, columns, out, time.UTC)
	for {
		b, err := r.Read()
		if err == io.EOF { //nolint:errorlint // a wrapped one is a failure
			err = w.Close()
			return result.String(), err
		}
		if err != nil {
			return "", err
		}
		if err := w.Write(b); err != nil {
			return "", err
		}
	}
}

func outcome(result string, err error) string {
	if err != nil {
		e := pgerr.From(err)
		return fmt.Sprintf("%s %s %q\n", e.Code, e.Message, e.Where)
	}
	return strconv.Quote(result) + "\n"
}

// TestCopy runs testdata, whose lines are "options in => options out => data". The expected results are
// those of PostgreSQL 15.
func TestCopy(t *testing.T) {
	datadriven.RunTest(t, "testdata/copy", func(t *testing.T, d *datadriven.TestData) string {
		var results strings.Builder
		for line := range strings.SplitSeq(d.Input, "\n") {
			parts := strings.Split(line, "=>")
			data, err := strconv.Unquote(strings.TrimSpace(parts[2]))
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			whole := outcome(convert(strings.NewReader(data), parts[0], parts[1]))
			dripped := outcome(convert(iotest.OneByteReader(strings.NewReader(data)), parts[0], parts[1]))
			if dripped != whole {
				t.Errorf("%s: read a byte at a time gives %s", line, dripped)
			}
			results.WriteString(whole)
		}
		return results.String()
	})
}

var formats = []string{"(FORMAT text)", "(FORMAT csv)", "(FORMAT binary)"}

func manyRows() string {
	var rows strings.Builder
	for i := range 3 * batch.Size {
		fmt.Fprintf(&rows, "%d\t%s\n", i, []string{"a plain value", `"a\tb\n"`, `\N`, "another one"}[i%4])
	}
	return rows.String()
}

func TestRoundTrip(t *testing.T) {
	rows := manyRows() + "0\t" + strings.Repeat(`long\\`, readSize) + "\n" + manyRows()
	for _, format := range formats {
		data, _ := convert(strings.NewReader(rows), "", format)
		if back, err := convert(iotest.HalfReader(strings.NewReader(data)), format, ""); back != rows {
			t.Errorf("%s changed the rows: %v", format, err)
		}
	}
}

func TestSourceErrorsPassThrough(t *testing.T) {
	lost := fmt.Errorf("connection lost: %w", io.EOF)
	for _, format := range formats {
		data, _ := convert(strings.NewReader("1\ta,b\n"), "", format)
		if format != "(FORMAT binary)" {
			data += "\\.\nignored"
		}
		for cut := range len(data) + 1 {
			source := io.MultiReader(strings.NewReader(data[:cut]), iotest.ErrReader(lost))
			if _, err := convert(source, format, ""); !errors.Is(err, lost) {
				t.Errorf("%s cut at %d: %v", format, cut, err)
			}
		}
	}
}

type messages []string

func (m *messages) Write(p []byte) (int, error) {
	*m = append(*m, string(p))
	return len(p), nil
}

func TestOneWritePerRow(t *testing.T) {
	for _, format := range []string{"(FORMAT binary)", "CSV HEADER"} {
		var got messages
		o, _ := options(format, false)
		w := NewWriter(&got, columns, o, time.UTC)
		err := errors.Join(w.Write(batch.New(2, batch.Of[int32](1, 2), batch.Of("x", "y"))), w.Close())
		if want := map[bool]int{true: 4, false: 3}[o.Binary]; err != nil || len(got) != want {
			t.Errorf("%s: %q, %v", format, got, err)
		}
	}
}

func BenchmarkConvert(b *testing.B) {
	for _, format := range formats {
		text, _ := convert(strings.NewReader(manyRows()), "", format)
		data := []byte(text)
		b.Run(format, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := convert(bytes.NewReader(data), format, format); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
