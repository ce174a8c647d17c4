package protobuf

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	st "github.com/millrace-db/millrace/connectors/format/schemas/schemastest"
	"github.com/millrace-db/millrace/sql/types"
)

const preamble = `syntax = "proto3"; package shop;
	import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
	import "google/protobuf/wrappers.proto"; import "google/protobuf/struct.proto";
	enum State { NEW = 0; PAID = 1; }
	message Item { string name = 1; optional int32 n = 2; repeated Item parts = 3; google.protobuf.Timestamp at = 4; }`

// define saves a schema, and returns a source with all the columns of its message M and a way to make such messages.
func define(t testing.TB, schema string) (connectors.SourceConfig, func(text string) []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "shop.proto")
	st.Must(t, os.WriteFile(path, []byte(schema), 0o600))
	options := map[string]string{"message": "shop.M", "schema.location": "file://" + path}
	columns, err := describe(connectors.Format{Options: options}, nil, "")
	st.Must(t, err)
	descriptor, err := loadMessage(path, "M")
	st.Must(t, err)
	return st.Source(options, columns...), func(text string) []byte {
		m := dynamicpb.NewMessage(descriptor)
		st.Must(t, prototext.Unmarshal([]byte(text), m))
		data, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{}, m)
		st.Must(t, err)
		return data
	}
}

var samples = []struct{ declared, value, kind, want, absent string }{
	{"bool", "true", "boolean", "t", "f"},
	{"int32", "-1", "integer", "-1", "0"},
	{"sint32", "-2147483648", "integer", "-2147483648", "0"},
	{"sfixed64", "-5", "bigint", "-5", "0"},
	{"fixed32", "4294967295", "bigint", "4294967295", "0"},
	{"uint64", "18446744073709551615", "numeric", "18446744073709551615", "0"},
	{"float", "1.5", "real", "1.5", "0"},
	{"optional double", "0", "double precision", "0", "NULL"},
	{"string", `"né"`, "text", "né", ""},
	{"bytes", `"\000"`, "bytea", `\x00`, `\x`},
	{"State", "PAID", "text", "PAID", "NEW"},
	{"repeated State", "[PAID, 7]", "text[]", "{PAID,7}", "{}"},
	{"repeated sint64", "[-1, 300]", "bigint[]", "{-1,300}", "{}"},
	{"repeated string", `["a", ""]`, "text[]", `{a,""}`, "{}"},
	{"map<int32, State>", "[{key: 10 value: PAID}, {key: 0}]", "jsonb", `{"0": "NEW", "10": "PAID"}`, "{}"},
	{"Item", "{parts {n: 0 at {}}}", "jsonb",
		`{"name": "", "parts": [{"n": 0, "at": "1970-01-01T00:00:00+00:00", "name": "", "parts": []}]}`, "NULL"},
	{"google.protobuf.Timestamp", "{seconds: -1 nanos: 1500}", "timestamp with time zone",
		"1969-12-31 23:59:59.000001+00", "NULL"},
	{"repeated google.protobuf.Duration", "[{seconds: -90 nanos: -500000000}, {}]", "interval[]",
		"{-00:01:30.5,00:00:00}", "{}"},
	{"google.protobuf.Int64Value", "{}", "bigint", "0", "NULL"},
	{"google.protobuf.Struct",
		`{fields {key: "a" value {list_value {values {number_value: 1} values {null_value: 0} values {string_value: "x"}}}}}`,
		"jsonb", `{"a": [1, null, "x"]}`, "NULL"},
}

func TestTypes(t *testing.T) {
	for _, s := range samples {
		c, marshal := define(t, preamble+"message M { "+s.declared+" v = 5000; }")
		got := st.Decode(t, Encoding, c, marshal("v: "+s.value), marshal(""))
		st.Expect(t, append(got, c.Fields[0].Type.String()), s.want, s.absent, s.kind)
	}
}

func TestLaterFieldsReplaceAndExtend(t *testing.T) {
	c, marshal := define(t, preamble+`message M {
		int32 id = 1; repeated int32 list = 2; google.protobuf.Duration d = 3; oneof o { string a = 4; int32 b = 5; } }`)
	unpacked, unknown := []byte{2 << 3, 9}, []byte{9<<3 | 3, 1 << 3, 1, 9<<3 | 4}
	merged := slices.Concat(marshal(`id: 1 list: [1] d {seconds: 1} a: "x"`), unpacked, unknown,
		marshal(`id: 2 list: [2] d {nanos: 5000} b: 0`))
	st.Expect(t, st.Decode(t, Encoding, c, merged, []byte{1<<3 | 2, 0}, merged[:3], []byte{0, 0, 0, 0, 1}),
		"2|{1,9,2}|00:00:01.000005|NULL|0", "NULL|{}|NULL|NULL|NULL",
		`record 1, row 1: column "id" cannot be read: field "id" was written with another type than its schema gives it`,
		"record 2, row -1: "+errMalformed.Error(), "record 3, row -1: "+errZeroTag.Error())
}

func TestProto2(t *testing.T) {
	c, marshal := define(t, `syntax = "proto2"; package shop; message M {
		optional sint32 a = 1 [default = -3]; optional string b = 2; repeated group G = 3 { optional int32 x = 1; } }`)
	st.Expect(t, st.Decode(t, Encoding, c, marshal("G {x: 1} G {}")), `-3|NULL|[{"x": 1}, {}]`)
}

func TestDamageAndDepth(t *testing.T) {
	var fields, values string
	for i, s := range samples {
		fields += fmt.Sprintf("%s f%d = %d;", s.declared, i, i+1)
		values += fmt.Sprintf("f%d: %s ", i, s.value)
	}
	c, marshal := define(t, preamble+"message M {"+fields+"}")
	whole, random := marshal(values), rand.New(rand.NewPCG(1, 2))
	var damaged [][]byte
	for i := range 20 * len(whole) {
		message := slices.Clone(whole)
		message[i%len(whole)] = byte(random.Uint32())
		damaged = append(damaged, message, whole[:i%len(whole)])
	}
	st.Decode(t, Encoding, c, damaged...)

	c, marshal = define(t, preamble+"message M { M m = 1; }")
	st.Expect(t, st.Decode(t, Encoding, c, marshal(strings.Repeat("m {", 500)+strings.Repeat("}", 500))),
		"NULL", `record 0, row 0: column "m" cannot be read: `+errTooDeep.Error())
}

func TestRegistry(t *testing.T) {
	registry := st.NewRegistry(t)
	registry.Add("item", sr.Schema{Type: sr.TypeProtobuf, Schema: preamble})
	frame := registry.Add("t-value", sr.Schema{
		Type: sr.TypeProtobuf, References: []sr.SchemaReference{{Name: "item.proto", Subject: "item", Version: 1}},
		Schema: `syntax = "proto3"; import "item.proto"; import "confluent/meta.proto";
			message A { int32 id = 1 [(confluent.field_meta).doc = "d"]; shop.State state = 2; }
			message B { message C { int64 id = 2; } }`,
	})
	avro := registry.Add("other", sr.Schema{Schema: `"int"`})
	columns, err := describe(connectors.Format{Options: registry.Options()}, nil, "t")
	st.Must(t, err)
	st.Expect(t, st.Decode(t, Encoding, st.Source(registry.Options(), columns...),
		frame([]byte{0, 1 << 3, 1}), frame([]byte{4, 2, 0, 2 << 3, 2}), frame([]byte{2, 0, 2 << 3, 1}),
		frame([]byte{2, 4}), frame(nil), avro([]byte{0})),
		"1|NEW", "2|NULL", "0|PAID", "record 3, row -1: "+errIndexes.Error(), "record 4, row -1: "+errIndexes.Error(),
		"record 5, row -1: schema 3 cannot be used: the schema is AVRO, not Protobuf")
}

func TestFilesWithADescriptorSet(t *testing.T) {
	c, marshal := define(t, preamble+"message M { int32 id = 1; string s = 2; }")
	descriptor, err := loadMessage(strings.TrimPrefix(c.Format.Options["schema.location"], "file://"), "M")
	st.Must(t, err)
	set, err := proto.Marshal(&descriptorpb.FileDescriptorSet{
		File: []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(descriptor.ParentFile())},
	})
	st.Must(t, err)
	path := filepath.Join(t.TempDir(), "shop.pb")
	c = st.Source(map[string]string{"message": "shop.M", "schema.location": path}, st.Column("id", types.Int8))
	_, err = st.Read(Encoding, c, nil, 0)
	st.Fails(t, err, "could not read the schema")
	st.Must(t, os.WriteFile(path, set, 0o600))

	var file []byte
	var want []string
	for i := range blockRecords + 10 {
		text := fmt.Sprint("id: ", i)
		if i == blockRecords+5 {
			text += fmt.Sprintf(" s: %q", strings.Repeat("x", blockSize))
		}
		file, want = protowire.AppendBytes(file, marshal(text)), append(want, fmt.Sprint(i))
	}
	for _, from := range []int64{0, 7, blockRecords + 6} {
		got, err := st.Read(Encoding, c, file, from)
		st.Must(t, err)
		st.Expect(t, got, want[from:]...)
	}
	got, err := st.Read(Encoding, c, file[:len(file)-1], 0)
	if st.Expect(t, got, want[:len(want)-1]...); !errors.Is(err, format.ErrShort) {
		t.Errorf("a file that is cut short gives %v", err)
	}
	_, err = st.Read(Encoding, c, protowire.AppendVarint(nil, 1<<62), 0)
	st.Fails(t, err, "has no length")
}
