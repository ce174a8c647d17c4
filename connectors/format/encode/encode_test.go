package encode

import (
	"testing"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

type options = map[string]string

func config(envelope, encoding string, o options) connectors.SinkConfig {
	return connectors.SinkConfig{
		Format:  connectors.Format{Envelope: envelope, Encoding: encoding, Options: o},
		Columns: []types.Column{{Name: "id", Type: types.Int4.Type()}, {Name: "@v", Type: types.Text.Type()}},
		Key:     []int{0},
		Zone:    time.UTC,
	}
}

// changes are a delete, an update and an insert.
var changes = &batch.Batch{
	Columns: []*batch.Vector{batch.Of[int32](1, 2, 2, 3), batch.Of("a", "b", "c", "d")},
	Weights: []int64{-1, -1, 1, 1},
}

func TestRecords(t *testing.T) {
	awkward := batch.New(4, batch.Of[int32](-1, 2, 3, 4),
		batch.FromValues([]string{"=1,2", "", "", "\"\n"}, []byte{0b1011}))
	for _, test := range []struct {
		config connectors.SinkConfig
		rows   *batch.Batch
		want   string
	}{
		{config(plain, "json", nil), awkward, `{"id":-1,"@v":"=1,2"}
{"id":2,"@v":""}
{"id":3,"@v":null}
{"id":4,"@v":"\"\n"}
`},
		{config(upsert, "json", nil), changes, `{"key":{"id":1},"value":null}
{"key":{"id":2},"value":{"id":2,"@v":"c"}}
{"key":{"id":3},"value":{"id":3,"@v":"d"}}
`},
		{config(debezium, "json", nil), changes, "" +
			`{"before":{"id":1,"@v":"a"},"after":null,"op":"d","source":{"epoch":7}}
{"before":{"id":2,"@v":"b"},"after":{"id":2,"@v":"c"},"op":"u","source":{"epoch":7}}
{"before":null,"after":{"id":3,"@v":"d"},"op":"c","source":{"epoch":7}}
`},
		{config(plain, "csv", nil), awkward, "id,'@v\n-1,\"'=1,2\"\n2,\"\"\n3,\n4,\"\"\"\n\"\n"},
		{
			config(plain, "csv", options{"escape_formulas": "false", "delimiter": `\t`}), awkward,
			"id\t@v\n-1\t=1,2\n2\t\"\"\n3\t\n4\t\"\"\"\n\"\n",
		},
		{config(upsert, "csv", nil), changes, "op,id,'@v\ndelete,1,a\nupsert,2,c\nupsert,3,d\n"},
		{config(debezium, "csv", options{"header": "false"}), changes, "d,1,a\nd,2,b\nc,2,c\nc,3,d\n"},
	} {
		e, err := New(test.config)
		if err != nil {
			t.Fatal(err)
		}
		got := string(e.Header)
		err = e.Encode(7, test.rows, func(record []byte) error { got += string(record); return nil })
		if err != nil || got != test.want {
			t.Errorf("%v: %v\n%s", test.config.Format, err, got)
		}
	}
}

func TestTable(t *testing.T) {
	for envelope, want := range map[string]string{
		upsert:   `{"op":"delete","id":1,"@v":"a"}{"op":"upsert","id":2,"@v":"c"}{"op":"upsert","id":3,"@v":"d"}`,
		debezium: `{"op":"d","id":1,"@v":"a"}{"op":"d","id":2,"@v":"b"}{"op":"c","id":2,"@v":"c"}{"op":"c","id":3,"@v":"d"}`,
	} {
		table, err := NewTable(config(envelope, "parquet", nil))
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		rows := table.Rows(changes)
		for row := range rows.Len() {
			got = JSONObject(table.Columns, time.UTC)(got, rows, row)
		}
		if string(got) != want {
			t.Errorf("%s: %s", envelope, got)
		}
	}
}

func TestNestedValues(t *testing.T) {
	record := types.RecordOf([]types.Column{{Name: "doc", Type: types.JSONKind.Type()}})
	columns := []types.Column{{Name: "a", Type: types.Text.Type().Array()}, {Name: "r", Type: record}}
	rows := batch.New(1)
	for i, text := range []string{`{{a},{NULL}}`, "(\"[1,\n2]\")"} {
		value := batch.NewBuilder(columns[i].Type.Kind, 1)
		if err := codec.TextParser(columns[i].Type, time.UTC)(value, text); err != nil {
			t.Fatal(err)
		}
		rows.Columns = append(rows.Columns, value.Finish())
	}
	const want = `{"a":[["a"],[null]],"r":{"doc":[1, 2]}}`
	if got := JSONObject(columns, time.UTC)(nil, rows, 0); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRefusals(t *testing.T) {
	keyless, clashing := config(upsert, "json", nil), config(debezium, "csv", nil)
	keyless.Key, clashing.Columns[0].Name = nil, opColumn
	for _, test := range []struct {
		config connectors.SinkConfig
		want   pgerr.Code
	}{
		{keyless, pgerr.InvalidObjectDefinition},
		{clashing, pgerr.DuplicateColumn},
		{config("maxwell", "json", nil), pgerr.FeatureNotSupported},
		{config(plain, "avro", nil), pgerr.FeatureNotSupported},
		{config(plain, "json", options{"header": "true"}), pgerr.InvalidParameterValue},
		{config(plain, "csv", options{"delimiter": `"`}), pgerr.InvalidParameterValue},
	} {
		if _, err := New(test.config); !pgerr.Is(err, test.want) {
			t.Errorf("%v: %v", test.config.Format, err)
		}
	}
}

func TestJSONValues(t *testing.T) {
	zone := time.FixedZone("", -5*3600)
	for _, test := range []struct {
		kind       types.Kind
		text, want string
	}{
		{types.Bool, "t", "true"},
		{types.Int8, "9007199254740993", "9007199254740993"},
		{types.Float8, "1e300", "1e+300"},
		{types.Float4, "-Infinity", `"-Infinity"`},
		{types.NumericKind, "123456789012345678901234.500", "123456789012345678901234.500"},
		{types.NumericKind, "NaN", `"NaN"`},
		{types.JSONBKind, `{"a":["\n"]}`, `{"a": ["\n"]}`},
		{types.IntervalKind, "1 day 2 hours", `"1 day 02:00:00"`},
		{types.DateKind, "2024-01-02", `"2024-01-02"`},
		{types.TimestampKind, "2024-01-02 03:04:05.06", `"2024-01-02T03:04:05.06"`},
		{types.TimestampKind, "-infinity", `"-infinity"`},
		{types.TimestamptzKind, "2024-01-02 08:04:05Z", `"2024-01-02T03:04:05-05:00"`},
		{types.TimestamptzKind, "0044-03-15 12:00 BC", `"0044-03-15T12:00:00-05:00 BC"`},
	} {
		column := batch.NewBuilder(test.kind, 1)
		if err := codec.TextParser(test.kind.Type(), zone)(column, test.text); err != nil {
			t.Fatal(err)
		}
		object := JSONObject([]types.Column{{Name: "v", Type: test.kind.Type()}}, zone)
		if got := string(object(nil, batch.New(1, column.Finish()), 0)); got != `{"v":`+test.want+"}" {
			t.Errorf("%s %s: %s", test.kind, test.text, got)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	rows := batch.New(batch.Size, batch.Of(batch.AllRows(batch.Size)...),
		batch.Of("a typical value").Repeat(batch.Size))
	for _, encoding := range []string{"json", "csv"} {
		b.Run(encoding, func(b *testing.B) {
			e, _ := New(config(debezium, encoding, nil))
			b.ReportAllocs()
			for b.Loop() {
				_ = e.Encode(1, rows, func([]byte) error { return nil })
			}
		})
	}
}
