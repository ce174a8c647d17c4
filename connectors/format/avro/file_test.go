package avro

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	hamba "github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	st "github.com/millrace-db/millrace/connectors/format/schemas/schemastest"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

func TestReadsContainers(t *testing.T) {
	for name := range compressions {
		var file bytes.Buffer
		w, err := ocf.NewEncoder(record("R", named("id", `"int"`), named("s", `"string"`)), &file,
			ocf.WithCodec(ocf.CodecName(name)), ocf.WithBlockLength(2), ocf.WithSyncBlock([16]byte{1}))
		st.Must(t, err)
		for i := range 5 {
			st.Must(t, w.Encode(row{"id": i, "s": "x"}))
		}
		st.Must(t, w.Close())
		content, want := file.Bytes(), []string{"0|x", "1|x", "2|x", "3|x", "4|x"}
		columns, err := describe(connectors.Format{}, st.File(content), "")
		st.Must(t, err)
		c := st.Source(nil, columns...)
		for _, from := range []int64{0, 2, 5} {
			got, err := st.Read(Encoding, c, content, from)
			st.Must(t, err)
			st.Expect(t, got, want[from:]...)
		}
		for end := range content {
			got, err := st.Read(Encoding, c, content[:end], 0)
			if err != nil && !errors.Is(err, format.ErrShort) {
				t.Fatalf("%s cut at %d: %v", name, end, err)
			}
			st.Expect(t, got, want[:len(got)]...)
			for _, flip := range []byte{1, 0x80} {
				damaged := slices.Clone(content)
				damaged[end] ^= flip
				_, _ = st.Read(Encoding, c, damaged, 0)
			}
		}
		_, err = st.Read(Encoding, st.Source(nil, st.Column("di", types.Int4)), content, 0)
		st.Fails(t, err, `no field "di"`)
		_, err = st.Read(Encoding, c, content[1:], 0)
		st.Fails(t, err, "not an Avro container file")
	}
}

func TestDamagedBlockTakesNoOther(t *testing.T) {
	h := header{schema: record("R", named("b", `"boolean"`)), codec: "null", marker: strings.Repeat("m", markerSize)}
	file := append(h.append(nil), "\x06\x06\x01\x07\x00"+h.marker+"\x02\x02\x00"+h.marker...)
	got, err := st.Read(Encoding, st.Source(nil, st.Column("b", types.Bool)), file, 0)
	st.Must(t, err)
	st.Expect(t, got,
		"t", "record 1, row -1: a boolean has the value 7", "record 2, row -1: "+errFollowsDamage.Error(), "f")
}

// written returns a column of most types, and a row of values and a row of NULLs.
func written(t *testing.T) (columns []types.Column, rows *batch.Batch) {
	money := types.Type{Kind: types.NumericKind, Limited: true, Precision: 60, Scale: 2}
	rows = batch.New(2)
	for i, c := range []struct {
		types.Type
		text string
	}{
		{types.Bool.Type(), "t"}, {types.Int2.Type(), "-7"}, {types.Int8.Type(), "9223372036854775807"},
		{types.Float4.Type(), "1.5"}, {types.Float8.Type(), "NaN"}, {types.Text.Type(), "né"}, {money, "-1.28"},
		{money, "1.28"}, {money, huge.FloatString(2)}, {types.NumericKind.Type(), "1.500"},
		{types.DateKind.Type(), "infinity"}, {types.TimeKind.Type(), "24:00"}, {types.ByteaKind.Type(), `\x00`},
		{types.TimestampKind.Type(), "1900-01-01 00:00:00.000001"}, {types.TimestamptzKind.Type(), "-infinity"},
		{types.IntervalKind.Type(), "-1 mon 00:00:00.000001"}, {types.JSONBKind.Type(), `{"a": [1]}`},
		{types.UUIDKind.Type(), "00000000-0000-0000-0000-00000000000a"}, {money.Array(), "{0,NULL}"},
	} {
		column := batch.NewBuilder(c.Kind, 2)
		st.Must(t, codec.TextParser(c.Type, time.UTC)(column, c.text))
		column.AppendNull()
		columns = append(columns, types.Column{Name: fmt.Sprint("c", i), Type: c.Type})
		rows.Columns = append(rows.Columns, column.Finish())
	}
	return columns, rows
}

func TestWritesContainers(t *testing.T) {
	columns, rows := written(t)
	want := slices.Repeat(st.Lines(&format.Decoded{Columns: rows.Columns, Rows: 2}), 500)
	for name := range compressions {
		options := map[string]string{"compression": name}
		w, err := newFileWriter(format.WriterConfig{Options: options, Columns: columns, Zone: time.UTC})
		st.Must(t, err)
		var file bytes.Buffer
		st.Must(t, w.Begin(&file))
		for range len(want) / 2 {
			st.Must(t, w.Write(rows))
		}
		st.Must(t, w.End())
		got, err := st.Read(Encoding, st.Source(nil, columns...), file.Bytes(), 0)
		st.Must(t, err)
		st.Expect(t, got, want...)

		other, err := ocf.NewDecoder(&file)
		st.Must(t, err)
		var first struct {
			Text  *string   `avro:"c5"`
			Small **big.Rat `avro:"c6"`
			Huge  **big.Rat `avro:"c8"`
		}
		other.HasNext()
		st.Must(t, other.Decode(&first))
		st.Expect(t, []string{*first.Text, (*first.Small).FloatString(2), (*first.Huge).FloatString(2)},
			"né", "-1.28", huge.FloatString(2))
	}
}

func TestWritesMessages(t *testing.T) {
	registry := st.NewRegistry(t)
	inner := types.RecordOf([]types.Column{st.Column("id", types.Int4)})
	columns := []types.Column{{Name: "a b", Type: inner}, {Name: "a_b", Type: inner}, st.Column("1", types.Text)}
	value := types.Record(types.AppendField(nil, "id", types.DatumOf(new(int32(4)))))
	w, err := newMessageWriter(format.WriterConfig{Options: registry.Options(), Columns: columns, Subject: "t-value"})
	st.Must(t, err)
	st.Must(t, w.Open())
	message, err := w.Append(nil, batch.New(1, batch.Nulls(types.RecordKind, 1), batch.Of(value), batch.Of("x")), 0)
	st.Must(t, err)

	registered, _ := registry.GetSchema("t-value", 1)
	var got any
	st.Must(t, hamba.Unmarshal(hamba.MustParse(registered.Schema.Schema), message[5:], &got))
	st.Expect(t, []string{fmt.Sprintf("%v %v", message[:5], got)},
		"[0 0 0 0 1] map[_1:x a_b:map[millrace.Row_1:map[id:4]] a_b_2:<nil>]")
}
