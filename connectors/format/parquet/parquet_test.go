package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func check(t testing.TB, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// scan decodes a file, from a row on, as the columns given or else as its own.
func scan(data []byte, from int64, columns []types.Column, each func(*format.Block, *format.Decoded)) (err error) {
	if columns == nil {
		if columns, err = describe(connectors.Format{}, section(data), ""); err != nil {
			return err
		}
	}
	config := connectors.SourceConfig{Format: connectors.Format{Envelope: "plain"}, Zone: time.UTC}
	for _, c := range columns {
		config.Fields = append(config.Fields, connectors.Field{Column: c})
	}
	c, err := newContainer(config)
	if err != nil {
		return err
	}
	blocks, err := c.Open(section(data), from, slices.Repeat([]bool{true}, len(columns)))
	if err != nil {
		return err
	}
	defer blocks.Close()
	for {
		b, err := blocks.Next()
		if b == nil {
			return err
		}
		each(b, b.Decode())
	}
}

// read returns a line for each row, and for each fault.
func read(data []byte, from int64, columns ...types.Column) (lines []string, err error) {
	err = scan(data, from, columns, func(b *format.Block, d *format.Decoded) {
		lines = append(lines, spell(batch.New(d.Rows, d.Columns...))...)
		for _, f := range d.Faults {
			lines = append(lines, f.Message+" in "+string(b.Show(f.Row)))
		}
	})
	return lines, err
}

func spell(rows *batch.Batch) []string {
	lines := make([]string, rows.Len())
	for _, column := range rows.Columns {
		printer := codec.TextPrinter(column.Kind, time.UTC)
		for row := range lines {
			if column.IsNull(row) {
				lines[row] += "|NULL"
			} else {
				lines[row] += "|" + string(printer(nil, column, row))
			}
		}
	}
	return lines
}

func write(t testing.TB, compression string, columns []types.Column, batches ...*batch.Batch) []byte {
	w, err := newWriter(format.WriterConfig{Options: map[string]string{"compression": compression}, Columns: columns, Zone: time.UTC})
	check(t, err)
	var out bytes.Buffer
	check(t, w.Begin(&out))
	for _, rows := range batches {
		check(t, w.Write(rows))
	}
	check(t, w.End())
	return out.Bytes()
}

// parse makes a column of text forms.
func parse(t testing.TB, of types.Type, values ...string) *batch.Vector {
	column := batch.NewBuilder(of.Kind, len(values))
	for _, value := range values {
		if value == "NULL" {
			column.AppendNull()
		} else {
			check(t, codec.TextParser(of, time.UTC)(column, value))
		}
	}
	return column.Finish()
}

func decimal(precision, scale int32) types.Type {
	return types.Type{Kind: types.NumericKind, Limited: true, Precision: precision, Scale: scale}
}

var mixedColumns = []types.Column{
	{Name: "n", Type: types.Int8.Type()}, {Name: "s", Type: types.Text.Type()},
	{Name: "a", Type: types.Text.Type().Array()}, {Name: "d", Type: decimal(20, 2)},
}

func mixedRows(t testing.TB, n int) *batch.Batch {
	random := rand.New(rand.NewPCG(1, 2))
	var columns []*batch.Vector
	for i, c := range mixedColumns {
		values := make([]string, n)
		for row := range values {
			values[row] = fmt.Sprint(random.IntN(1000) - 500)
			if i == 2 {
				values[row] = "{" + strings.Join([]string{values[row], "NULL", "é"}[:random.IntN(4)], ",") + "}"
			}
			if random.IntN(5) == 0 {
				values[row] = "NULL"
			}
		}
		columns = append(columns, parse(t, c.Type, values...))
	}
	return batch.New(n, columns...)
}

func TestResumesAtEveryBlock(t *testing.T) {
	rows := mixedRows(t, 5000)
	const copies = groupRows/5000 + 3
	data, want := write(t, "snappy", mixedColumns, slices.Repeat([]*batch.Batch{rows}, copies)...), slices.Repeat(spell(rows), copies)
	starts := []int{0}
	check(t, scan(data, 0, nil, func(b *format.Block, _ *format.Decoded) { starts = append(starts, starts[len(starts)-1]+b.Records) }))
	for _, from := range append(starts[len(starts)-7:], 0) {
		if got, err := read(data, int64(from)); err != nil || !slices.Equal(got, want[from:]) {
			t.Fatalf("from %d: %d rows, %v", from, len(got), err)
		}
	}
}

func TestCompressions(t *testing.T) {
	rows := mixedRows(t, 100)
	for name := range codecs {
		if got, err := read(write(t, name, mixedColumns, rows), 0); err != nil || !slices.Equal(got, spell(rows)) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	lz4, err := compress.GetCodec(compress.Codecs.Lz4)
	check(t, err)
	bare := lz4.Encode(make([]byte, 64), []byte("abc"))
	framed := append([]byte{0, 0, 0, 3, 0, 0, 0, byte(len(bare))}, bare...)
	if got := string(lz4.Decode(make([]byte, 6), slices.Repeat(framed, 2))) + string(lz4.Decode(make([]byte, 3), bare)); got != "abcabcabc" {
		t.Errorf("Hadoop's LZ4 gives %q", got)
	}
}

func TestRejections(t *testing.T) {
	data := write(t, "none", mixedColumns, mixedRows(t, 10))
	for _, length := range []int{0, 2, 4, 20, len(data) - 1} {
		if _, err := read(data[:length], 0); !errors.Is(err, format.ErrShort) {
			t.Errorf("%d bytes: %v", length, err)
		}
	}
	if _, err := read([]byte("a,b\n1,2\n"), 0); !errors.Is(err, errForeign) {
		t.Errorf("CSV: %v", err)
	}
	if _, err := read(data, 0, types.Column{Name: "gone", Type: types.Text.Type()}); !pgerr.Is(err, pgerr.UndefinedColumn) {
		t.Errorf("a missing column: %v", err)
	}
}

func TestDamageIsRejectedOrRead(t *testing.T) {
	data := write(t, "none", mixedColumns, mixedRows(t, 8))
	for at := range data {
		for _, flip := range []byte{0x01, 0xf0} {
			broken := slices.Clone(data)
			broken[at] ^= flip
			_, err := read(broken, 0)
			if _, rejected := errors.AsType[*pgerr.Error](err); err != nil && !rejected && !errors.Is(err, format.ErrShort) {
				t.Fatalf("byte %d: %v", at, err)
			}
		}
	}
}

func TestWriterRefusesWhatParquetCannotHold(t *testing.T) {
	for value, of := range map[string]types.Type{"NaN": decimal(5, 2), "{{1},{2}}": types.Int4.Type().Array()} {
		w, err := newWriter(format.WriterConfig{Columns: []types.Column{{Name: "v", Type: of}}})
		check(t, err)
		check(t, w.Begin(io.Discard))
		if err := w.Write(batch.New(1, parse(t, of, value))); err == nil || !strings.Contains(err.Error(), `column "v"`) {
			t.Errorf("%s: %v", value, err)
		}
	}
}

// TestUncommonLeaves covers what neither DuckDB nor the sink writes.
func TestUncommonLeaves(t *testing.T) {
	physical, required := parquet.Types, parquet.Repetitions.Required
	leaf := func(logical schema.LogicalType, of parquet.Type, length int) schema.Node {
		return schema.Must(schema.NewPrimitiveNodeLogical("v", required, logical, of, length, noID))
	}
	repeated := schema.NewInt32Node("v", parquet.Repetitions.Repeated, noID)
	twoLevel := schema.Must(schema.NewGroupNodeLogical("v", required, schema.FieldList{repeated}, schema.ListLogicalType{}, noID))
	for _, c := range []struct {
		node                     schema.Node
		values                   *batch.Vector
		definitions, repetitions []int16
		want                     string
	}{
		{node: leaf(schema.NoLogicalType{}, physical.Int96, 0), values: batch.Of("\xe9\x03\x00\x00\x00\x00\x00\x00\x8d\x3d\x25\x00"), want: "|1970-01-02 00:00:00.000001"},
		{node: leaf(schema.Float16LogicalType{}, physical.FixedLenByteArray, 2), values: batch.Of("\x00\x3e", "\x01\x00", "\x00\xfc"), want: "|1.5 |5.9604645e-08 |-Infinity"},
		{node: leaf(schema.NewDecimalLogicalType(50, 2), physical.ByteArray, 0), values: batch.Of("\xfe", strings.Repeat("\xff", 20)), want: "|-0.02 |-0.01"},
		{node: leaf(schema.NewTimeLogicalType(true, schema.TimeUnitMillis), physical.Int32, 0), values: batch.Of[int32](1500, -1), want: `|00:00:01.5 |NULL column "v" cannot be read: time out of range in {"v":null}`},
		{node: leaf(schema.NewTimestampLogicalType(true, schema.TimeUnitNanos), physical.Int64, 0), values: batch.Of[int64](-1), want: "|1969-12-31 23:59:59.999999+00"},
		{node: leaf(schema.EnumLogicalType{}, physical.ByteArray, 0), values: batch.Of("\xc3", "\xa9"), want: `|NULL |NULL column "v" cannot be read: invalid byte`},
		{node: repeated, values: batch.Of[int32](1, 2), definitions: []int16{1, 1, 0}, repetitions: []int16{0, 1, 0}, want: "|{1,2} |{}"},
		{node: twoLevel, values: batch.Of[int32](1, 2), definitions: []int16{0, 1, 1}, repetitions: []int16{0, 0, 1}, want: "|{} |{1,2}"},
	} {
		var out bytes.Buffer
		w := file.NewParquetWriter(&out, schema.MustGroup(schema.NewGroupNode("schema", required, schema.FieldList{c.node}, noID)))
		group, err := w.AppendRowGroupChecked()
		check(t, err)
		chunk, err := group.NextColumn()
		check(t, err)
		if stamps, ok := chunk.(*file.Int96ColumnChunkWriter); ok {
			_, err = stamps.WriteBatch([]parquet.Int96{parquet.Int96(c.values.Data)}, nil, nil)
		} else {
			err = writeValues(chunk, c.values, c.definitions, c.repetitions)
		}
		check(t, errors.Join(err, w.Close()))
		if got, err := read(out.Bytes(), 0); err != nil || !strings.HasPrefix(strings.Join(got, " "), c.want) {
			t.Errorf("got %q, %v, want %s", got, err, c.want)
		}
	}
}

func benchmarkRows() ([]types.Column, *batch.Batch) {
	random := rand.New(rand.NewPCG(1, 2))
	ids, prices, times, channels := make([]int64, 2048), make([]float64, 2048), make([]types.Timestamp, 2048), make([]string, 2048)
	for i := range ids {
		ids[i], prices[i], times[i], channels[i] = random.Int64(), random.Float64(), types.Timestamp(i), fmt.Sprint("channel-", i%50)
	}
	rows := batch.New(len(ids), batch.Of(ids...), batch.Of(prices...), batch.Of(times...), batch.Of(channels...))
	var columns []types.Column
	for i, v := range rows.Columns {
		columns = append(columns, types.Column{Name: fmt.Sprint("c", i), Type: v.Kind.Type()})
	}
	return columns, rows
}

func BenchmarkParquet(b *testing.B) {
	columns, rows := benchmarkRows()
	batches := slices.Repeat([]*batch.Batch{rows}, 128)
	data := write(b, "snappy", columns, batches...)
	for name, work := range map[string]func(){
		"write": func() { write(b, "snappy", columns, batches...) },
		"read":  func() { check(b, scan(data, 0, columns, func(*format.Block, *format.Decoded) {})) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(b.N*len(batches)*rows.Len())/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
