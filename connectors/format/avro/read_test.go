package avro

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	hamba "github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	st "github.com/millrace-db/millrace/connectors/format/schemas/schemastest"
	"github.com/millrace-db/millrace/sql/types"
)

type row = map[string]any

func record(name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

func named(name, schema string) string { return fmt.Sprintf(`{"name":%q,"type":%s}`, name, schema) }

func annotated(base, key, name string) string {
	return fmt.Sprintf(`{"type":%q,%q:%q}`, base, key, name)
}

func marshal(t testing.TB, schema string, value any) []byte {
	t.Helper()
	parsed, err := hamba.ParseWithCache(schema, "", &hamba.SchemaCache{})
	st.Must(t, err)
	data, err := hamba.Marshal(parsed, value)
	st.Must(t, err)
	return append([]byte{}, data...)
}

func described(t testing.TB, schema string) connectors.SourceConfig {
	t.Helper()
	options := map[string]string{"schema": schema}
	columns, err := describe(connectors.Format{Options: options}, nil, "")
	st.Must(t, err)
	return st.Source(options, columns...)
}

const decimal = `{"type":"bytes","logicalType":"decimal","precision":60,"scale":2}`

var (
	instant = time.Date(2024, 3, 1, 12, 30, 0, 123456000, time.UTC)
	huge, _ = new(big.Rat).SetString("-123456789012345678901234567890123456789012345678.25")
	samples = []struct {
		schema     string
		value      any
		kind, want string
	}{
		{`"boolean"`, true, "boolean", "t"},
		{`"int"`, math.MinInt32, "integer", "-2147483648"},
		{`"long"`, int64(math.MaxInt64), "bigint", "9223372036854775807"},
		{`"float"`, float32(1.5), "real", "1.5"},
		{`"double"`, math.Inf(-1), "double precision", "-Infinity"},
		{`"bytes"`, []byte{0, 255}, "bytea", `\x00ff`},
		{`["string","null"]`, "né", "text", "né"},
		{`["null","long"]`, nil, "bigint", "NULL"},
		{`"null"`, nil, "jsonb", "NULL"},
		{`{"type":"enum","name":"E","symbols":["A","B"]}`, "B", "text", "B"},
		{`{"type":"fixed","name":"F","size":2}`, [2]byte{1, 2}, "bytea", `\x0102`},
		{decimal, big.NewRat(-129, 100), "numeric(60,2)", "-1.29"},
		{decimal, huge, "numeric(60,2)", huge.FloatString(2)},
		{`{"type":"fixed","name":"D","size":5,"logicalType":"decimal","precision":9,"scale":1}`,
			big.NewRat(-5, 2), "numeric(9,1)", "-2.5"},
		{annotated("int", "logicalType", "date"), instant, "date", "2024-03-01"},
		{annotated("int", "logicalType", "time-millis"), 61500 * time.Millisecond, "time without time zone", "00:01:01.5"},
		{annotated("long", "logicalType", "timestamp-millis"), instant, "timestamp with time zone",
			"2024-03-01 12:30:00.123+00"},
		{annotated("long", "logicalType", "local-timestamp-nanos"), int64(-1), "timestamp without time zone",
			"1969-12-31 23:59:59.999999"},
		{annotated("long", "logicalType", "unheard-of"), int64(7), "bigint", "7"},
		{annotated("long", "connect.name", "io.debezium.time.MicroTimestamp"), instant.UnixMicro(),
			"timestamp without time zone", "2024-03-01 12:30:00.123456"},
		{annotated("string", "connect.name", "io.debezium.time.ZonedTimestamp"), "2024-03-01T12:30:00+02:00",
			"timestamp with time zone", "2024-03-01 10:30:00+00"},
		{`{"type":"record","name":"V","connect.name":"io.debezium.data.VariableScaleDecimal",
			"fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`,
			row{"scale": 3, "value": []byte{1, 0}}, "numeric", "0.256"},
		{annotated("string", "logicalType", "uuid"), "00000000-0000-0000-0000-00000000000A", "uuid",
			"00000000-0000-0000-0000-00000000000a"},
		{`{"type":"fixed","name":"I","size":12,"logicalType":"duration"}`,
			hamba.LogicalDuration{Months: 1, Days: 2, Milliseconds: 3}, "interval", "1 mon 2 days 00:00:00.003"},
		{`{"type":"array","items":["null","int"]}`, []any{1, nil}, "integer[]", "{1,NULL}"},
		{`{"type":"array","items":"string"}`, []string{}, "text[]", "{}"},
		{`{"type":"array","items":{"type":"array","items":"int"}}`, [][]int{{1}, {}}, "jsonb", "[[1], []]"},
		{`{"type":"map","values":"double"}`, row{"bb": 1e21, "a": math.NaN()}, "jsonb",
			`{"a": "NaN", "bb": 1000000000000000000000}`},
		{`["null","int","string"]`, "x", "jsonb", `"x"`},
		{record("N", named("on", annotated("int", "logicalType", "date")), named("next", `["null","N"]`)),
			row{"on": instant, "next": nil}, "jsonb", `{"on": "2024-03-01", "next": null}`},
	}
)

func TestTypes(t *testing.T) {
	for _, s := range samples {
		schema := record("R", named("v", s.schema))
		c := described(t, schema)
		got := st.Decode(t, Encoding, c, marshal(t, schema, row{"v": s.value}))
		st.Expect(t, append(got, c.Fields[0].Type.String()), s.want, s.kind)
	}
}

func TestDamageDoesNotDependOnWhatIsWanted(t *testing.T) {
	var fields []string
	values := row{}
	for i, s := range samples {
		fields, values[fmt.Sprint("f", i)] = append(fields, named(fmt.Sprint("f", i), s.schema)), s.value
	}
	schema := record("R", fields...)
	c, whole, random := described(t, schema), marshal(t, schema, values), rand.New(rand.NewPCG(1, 2))
	damaged := [][]byte{whole}
	for i := range 20 * len(whole) {
		message := slices.Clone(whole)
		message[i%len(whole)] = byte(random.Uint32())
		damaged = append(damaged, message, whole[:i%len(whole)])
	}
	decoder, err := newMessages(c)
	st.Must(t, err)
	all := decoder.Decode(st.Messages(damaged...), st.All(c))
	none := decoder.Decode(st.Messages(damaged...), make([]bool, len(c.Fields)))
	if !slices.Equal(st.Broken(all), st.Broken(none)) || all.Rows+len(st.Broken(all)) != len(damaged) {
		t.Errorf("%d records are broken if read and %d if skipped", len(st.Broken(all)), len(st.Broken(none)))
	}
	for i, column := range all.Columns {
		if column.Len != all.Rows {
			t.Errorf("column %d has %d of %d rows", i, column.Len, all.Rows)
		}
	}
	st.Lines(all)
}

func TestBounds(t *testing.T) {
	doubling := record("L0")
	for i := 1; i < 60; i++ {
		doubling = record(fmt.Sprint("L", i), named("a", doubling), named("b", fmt.Sprintf(`"L%d"`, i-1)))
	}
	for _, test := range []struct {
		schema  string
		message []byte
		want    error
	}{
		{`"string"`, appendLong(nil, math.MaxInt64), errTruncated},
		{`"bytes"`, appendLong(nil, -1), errTruncated},
		{`{"type":"array","items":"null"}`, appendLong(nil, math.MaxInt64), errTooMany},
		{`{"type":"array","items":"null"}`, appendLong(appendLong(nil, math.MinInt64), 0), errTooMany},
		{`{"type":"fixed","name":"F","size":1000000000000}`, []byte{1}, errTruncated},
		{`["null","R"]`, slices.Repeat([]byte{2}, 1<<20), errTooDeep},
		{`"R", "default": {}`, []byte{}, errTooDeep},
		{doubling, []byte{}, errTooMany},
	} {
		got := st.Decode(t, Encoding, described(t, record("R", named("v", test.schema))), test.message)
		st.Expect(t, got, "record 0, row -1: "+test.want.Error())
	}
	_, err := newMessages(st.Source(map[string]string{"schema": strings.Repeat("[", 5000) + strings.Repeat("]", 5000)}))
	st.Fails(t, err, "nested more than")
}

func TestEvolution(t *testing.T) {
	first := record("R", named("id", `"int"`), named("label", `"string"`), named("gone", `"double"`))
	second := record("R", `{"name":"name","type":"string","aliases":["label"]}`, named("id", `"long"`),
		`{"name":"n","type":"long","default":9007199254740993}`, `{"name":"tags","default":["a"],
		"type":{"type":"array","items":"string"}}`)
	registry := st.NewRegistry(t)
	older, newer := registry.Add("t-value", sr.Schema{Schema: first}), registry.Add("t-value", sr.Schema{Schema: second})
	messages := [][]byte{
		older(marshal(t, first, row{"id": 1, "label": "one", "gone": 0.5})),
		newer(marshal(t, second, row{"id": int64(2), "name": "t\x00", "n": int64(5), "tags": []string{}})),
		nil, []byte("{}"), {0, 0, 0, 0, 99}, older([]byte{2}),
		older(marshal(t, first, row{"id": 3, "label": "three", "gone": 0.5})),
	}
	faults := []string{
		`record 1, row 1: column "%s" cannot be read: invalid byte sequence for encoding "UTF8": 0x00`,
		"record 2, row -1: " + format.TombstoneFault,
		"record 3, row -1: the message is not framed for a schema registry, with a zero byte and a schema id",
		"record 4, row -1: the schema registry has no schema with id 99",
		"record 5, row -1: the record ends before its last field",
	}
	check := func(c connectors.SourceConfig, rows ...string) {
		t.Helper()
		want := slices.Concat(rows, []string{fmt.Sprintf(faults[0], c.Fields[1].Name)}, faults[1:])
		st.Expect(t, st.Decode(t, Encoding, c, messages...), want...)
	}
	c := st.Source(registry.Options(),
		st.Column("id", types.Int8), st.Column("label", types.Text), st.Column("n", types.Int8))
	check(c, "1|one|NULL", "2|NULL|5", "3|three|NULL")

	c.Format.Options["schema"], c.Fields[1].Name = second, "name"
	c.Fields = append(c.Fields, connectors.Field{Column: st.Column("tags", types.ArrayOf(types.Text))})
	check(c, "1|one|9007199254740993|{a}", "2|NULL|5|{}", "3|three|9007199254740993|{a}")

	c.Fields[2].Default = new("7")
	check(c, "1|one|7|{a}", "2|NULL|5|{}", "3|three|7|{a}")

	columns, err := describe(connectors.Format{Options: registry.Options()}, nil, "t")
	st.Must(t, err)
	st.Expect(t, []string{fmt.Sprint(columns)}, "[{name text} {id bigint} {n bigint} {tags text[]}]")
	_, err = describe(connectors.Format{Options: registry.Options()}, nil, "other")
	st.Fails(t, err, `no subject "other-value"`)
}

func TestReferencesAndBareKeys(t *testing.T) {
	registry := st.NewRegistry(t)
	registry.Add("point", sr.Schema{Schema: record("my-app.Point", named("x", `"int"`))})
	shape := registry.Add("t-value", sr.Schema{
		Schema:     record("R", named("v", `"my-app.Point"`)),
		References: []sr.SchemaReference{{Name: "my-app.Point", Subject: "point", Version: 1}},
	})
	key := registry.Add("t-key", sr.Schema{Schema: `"string"`})
	c := st.Source(registry.Options(), st.Column("v", types.Text))
	st.Expect(t, st.Decode(t, Encoding, c, shape([]byte{4}), key([]byte("\x02k"))), `{"x": 2}`, "k")
}

func TestRegistryFailures(t *testing.T) {
	registry := st.NewRegistry(t, srfake.WithAuth("Basic dTpw"))
	messages := st.Messages(registry.Add("t-value", sr.Schema{Schema: `"int"`})([]byte{2}))
	c := st.Source(registry.Options(), st.Column("v", types.Int4))
	st.Fails(t, check(c.Format), "refused access")

	c.Format.Options["schema.registry.username"], c.Format.Options["schema.registry.password"] = "u", "p"
	decoder, err := newMessages(c)
	st.Must(t, err)
	st.Must(t, check(c.Format))
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusNotFound} {
		registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(status)
			return true
		})
		st.Fails(t, decoder.Prepare(messages), fmt.Sprint("status ", status))
		registry.ClearInterceptors()
	}
	st.Must(t, decoder.Prepare(messages))
	registry.Close()
	st.Must(t, decoder.Prepare(messages))
	st.Expect(t, st.Lines(decoder.Decode(messages, st.All(c))), "1")

	_, err = newMessages(st.Source(map[string]string{"schema.registry": "http://u:p@127.0.0.1"}))
	st.Fails(t, err, "not in the URL")
}

func TestDebezium(t *testing.T) {
	schema := record("Envelope",
		named("before", `["null",`+record("Value", named("id", `"int"`), named("v", `["null","string"]`))+`]`),
		named("after", `["null","Value"]`), named("source", record("Source", named("db", `"string"`))),
		named("op", `"string"`))
	registry := st.NewRegistry(t)
	frame := registry.Add("t-value", sr.Schema{Schema: schema})
	image := func(id int, v any) any { return row{"Value": row{"id": id, "v": v}} }
	change := func(op string, before, after any) []byte {
		return frame(marshal(t, schema, row{"before": before, "after": after, "source": row{"db": "d"}, "op": op}))
	}
	f := connectors.Format{Envelope: debezium, Options: registry.Options()}
	columns, err := describe(f, nil, "t")
	st.Must(t, err)
	c := st.Source(nil, append(columns, st.Column("retracts", types.Bool))...)
	c.Format, c.Fields[0].Key, c.Fields[1].NotNull, c.Fields[2].Include = f, true, true, connectors.IncludeRetracts
	st.Expect(t, st.Decode(t, Encoding, c,
		change("r", nil, image(1, "a")), change("u", image(1, "a"), image(1, "b")), change("u", nil, image(1, nil)),
		change("u", image(1, "\xff"), image(2, "c")), change("d", image(2, nil), nil), nil,
		change("t", nil, nil), change("d", nil, nil), change("m", nil, nil)),
		"1|a|f", "1|b|f", "1|NULL|f", "1|NULL|t", "2|c|f", "2|NULL|t",
		`record 2, row 2: column "v" is NOT NULL, but its value is null`,
		"record 6, row -1: "+errTruncate.Error(), "record 7, row -1: "+errNoBefore.Error())
	st.Expect(t, st.Decode(t, Encoding, c,
		change("u", nil, image(1, format.Unavailable)), change("u", nil, image(2, format.Unavailable+"s"))),
		"1|NULL|f", "2|"+format.Unavailable+"s|f", `record 0, row 0: column "v" cannot be read: `+errUnavailable.Error())
}

func BenchmarkMessages(b *testing.B) {
	schema := record("Bid", named("auction", `"long"`), named("price", `["null","long"]`), named("url", `"string"`),
		named("at", annotated("long", "logicalType", "timestamp-millis")))
	message := marshal(b, schema, row{"auction": int64(1e6), "price": int64(1e4), "url": "/item?id=1234", "at": instant})
	c, messages := described(b, schema), st.Messages(slices.Repeat([][]byte{message}, 2048)...)
	decoder, err := newMessages(c)
	st.Must(b, err)
	b.SetBytes(int64(len(message) * len(messages)))
	for b.Loop() {
		decoder.Decode(messages, st.All(c))
	}
}
