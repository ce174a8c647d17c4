package engine_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	st "github.com/millrace-db/millrace/connectors/format/schemas/schemastest"
	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
)

// registered is a database beside a cluster that has the topic t, and a schema registry.
type registered struct {
	*database
	kafka    *kafkatest.Cluster
	registry st.Registry
}

func newRegistered(t *testing.T, options ...srfake.Option) registered {
	r := registered{kafka: kafkatest.Start(t, kafkatest.Config{}), registry: st.NewRegistry(t, options...)}
	r.kafka.Topic("t", 1)
	r.database = open(t, 2)
	return r
}

// expect runs SQL in which $TOPIC and $REGISTRY stand for their options. Its transcript must start as wanted.
func (r registered) expect(sql, want string) string {
	r.t.Helper()
	topic := fmt.Sprintf(`WITH (connector = 'kafka', topic = 't', properties.bootstrap.server = '%s')`, r.kafka.Servers())
	sql = strings.NewReplacer("$TOPIC", topic, "$REGISTRY", "schema.registry = '"+r.registry.URL()+"'").Replace(sql)
	got, err := r.client("").run(r.t.Context(), sql)
	if !strings.HasPrefix(got, want) || err != nil && !strings.HasPrefix(want, "ERROR") {
		r.t.Errorf("%s\ngot:\n%swant:\n%s", sql, got, want)
	}
	return got
}

func (r registered) send(key, value []byte) {
	r.kafka.Produce(&kgo.Record{Topic: "t", Key: key, Value: value})
}

// avro registers a record, and returns the function that spells its messages.
func (r registered) avro(subject, fields string) func(map[string]any) []byte {
	text := `{"type":"record","name":"R","fields":[` + fields + `]}`
	frame, schema := r.registry.Add(subject, sr.Schema{Schema: text}), avro.MustParse(text)
	return func(row map[string]any) []byte {
		payload, err := avro.Marshal(schema, row)
		st.Must(r.t, err)
		return frame(payload)
	}
}

func TestAvroTopicGivesItsColumnsAndEvolves(t *testing.T) {
	r := newRegistered(t)
	const create = `CREATE SOURCE s $TOPIC FORMAT PLAIN ENCODE AVRO ($REGISTRY)`
	r.expect(create, "ERROR 42704: the schema registry at")
	first := r.avro("t-value", `{"name":"id","type":"int"}`)
	second := r.avro("t-value", `{"name":"id","type":"long"},{"name":"homeCity","type":"string","default":""}`)
	r.send(nil, first(map[string]any{"id": 1}))
	r.send(nil, second(map[string]any{"id": int64(2), "homeCity": "Oslo"}))
	r.expect(create+`; CREATE MATERIALIZED VIEW v AS SELECT id, homeCity FROM s`, "")

	r.restart()
	third := r.avro("t-value", `{"name":"age","type":"int"},{"name":"id","type":"long"}`)
	r.send(nil, third(map[string]any{"id": int64(3), "age": 9}))
	r.send(nil, []byte(`{"id": 4}`))
	r.send([]byte("gone"), nil)
	r.expect(`FLUSH; SELECT * FROM v ORDER BY id`, "1|NULL\n2|Oslo\n3|NULL\n")
	r.expect(`SELECT position FROM mr_catalog.rejected_rows ORDER BY 1`, "t/0@3\nt/0@4\n")
}

func TestAvroSinkFeedsTablesThroughARegistry(t *testing.T) {
	for _, envelope := range []string{"UPSERT", "DEBEZIUM"} {
		r := newRegistered(t)
		format := ` $TOPIC FORMAT ` + envelope + ` ENCODE AVRO ($REGISTRY);`
		r.expect(`CREATE TABLE a (id int PRIMARY KEY, price numeric(6,2), tags text[]);
			CREATE SINK k FROM a`+format+`INSERT INTO a VALUES (1, 1.5, '{x}'), (2, NULL, NULL), (3, 3, '{}'); FLUSH;
			CREATE TABLE b (PRIMARY KEY (id))`+format+`
			UPDATE a SET id = 4 WHERE id = 1; DELETE FROM a WHERE id = 3; FLUSH; FLUSH;
			SELECT * FROM b ORDER BY id`, "2|NULL|NULL\n4|1.50|{x}\n")
	}
}

func TestProtobufTopicGivesItsColumns(t *testing.T) {
	r := newRegistered(t)
	add := func(subject, message string) func([]byte) []byte {
		return r.registry.Add(subject, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; ` + message})
	}
	key, value := add("t-key", `message K { int32 id = 7; }`), add("t-value", `message V { int32 id = 1; string userName = 2; }`)
	r.send(key([]byte{0, 7 << 3, 1}), value([]byte{0, 1 << 3, 1, 2<<3 | 2, 1, 'a'}))
	r.send(key([]byte{0, 7 << 3, 2}), value([]byte{0, 1 << 3, 2}))
	r.expect(`CREATE SOURCE s INCLUDE offset AS at $TOPIC FORMAT PLAIN ENCODE PROTOBUF ($REGISTRY);
		SELECT id, userName, at FROM s ORDER BY id`, "1|a|0\n2||1\n")
	r.send(key([]byte{0, 7 << 3, 2}), nil)
	r.expect(`CREATE TABLE u (PRIMARY KEY (id)) $TOPIC FORMAT UPSERT ENCODE PROTOBUF ($REGISTRY, message = 'V');
		SELECT string_agg(u::text, ' ') FROM u`, "(1,a)\n")
}

func TestKeysOfUpsertsWithoutARegistry(t *testing.T) {
	t.Chdir(t.TempDir())
	const proto = `syntax = "proto3"; message K { string sku = 1; } message V { int32 stock = 1; }`
	st.Must(t, os.WriteFile("shop.proto", []byte(proto), 0o600))
	r := newRegistered(t)
	key := func(sku byte) []byte { return []byte{1<<3 | 2, 1, sku} }
	r.send(key('a'), []byte{1 << 3, 5})
	r.send(key('b'), []byte{}) // every field has its default
	r.send(key('c'), []byte{1 << 3, 7})
	r.expect(`CREATE TABLE u (sku text PRIMARY KEY, stock int) $TOPIC
		FORMAT UPSERT ENCODE PROTOBUF (schema.location = 'shop.proto', message = 'V', key.message = 'K')`, "")
	t.Chdir(t.TempDir())
	r.restart()
	r.send(key('c'), nil)
	r.expect(`FLUSH; SELECT string_agg(u::text, ' ' ORDER BY sku) FROM u`, "(a,5) (b,0)\n")

	r = newRegistered(t)
	r.send([]byte{0, 0, 0, 0, 0, 1}, []byte{6}) // the key only looks framed
	r.expect(`CREATE TABLE u (k bytea PRIMARY KEY, n int) $TOPIC FORMAT UPSERT ENCODE AVRO (schema = '"int"');
		SELECT * FROM u`, `\x000000000001|3`)
}

func TestCreateChecksWhereSchemasComeFrom(t *testing.T) {
	const password = "open-sesame"
	r := newRegistered(t, srfake.WithAuth("Basic "+base64.StdEncoding.EncodeToString([]byte("ali:"+password))))
	const table, login = `CREATE TABLE u (id int PRIMARY KEY) $TOPIC FORMAT `, `$REGISTRY, schema.registry.username = 'ali'`
	for _, format := range []string{"PLAIN ENCODE AVRO", "UPSERT ENCODE AVRO", "DEBEZIUM ENCODE AVRO"} {
		r.expect(table+format+`(`+login+`, schema.registry.password = 'wrong')`, "ERROR 28000")
		r.expect(table+format+`(schema.location = 'absent.avsc')`, "ERROR 58P01")
	}
	r.expect(table+`UPSERT ENCODE PROTOBUF ($REGISTRY)`, "ERROR 28000")
	r.expect(table+`UPSERT ENCODE PROTOBUF (schema.location = 'absent.proto', message = 'V')`, "ERROR 58P01")
	r.expect(table+`UPSERT ENCODE PROTOBUF ($REGISTRY, key.message = 'K')`, "ERROR 22023")
	r.expect(`CREATE SOURCE s (id int) WITH (connector = 'file', path = '`+t.TempDir()+`')
		FORMAT PLAIN ENCODE AVRO (schema.location = 'absent.avsc')`, "ERROR 58P01")

	r.client("").verbose = true
	inURL := `schema.registry = '` + strings.Replace(r.registry.URL(), "//", "//ali:"+password+"@", 1) + `'`
	options := `(` + login + `, schema.registry.password = '` + password + `')`
	shown := r.expect(table+`UPSERT ENCODE AVRO (`+inURL+`)`, "ERROR 22023: credentials belong in options") +
		r.expect(table+`UPSERT ENCODE PROTOBUF `+options+`; SHOW CREATE TABLE u; SELECT * FROM mr_catalog.sources;
			EXPLAIN CREATE SINK k FROM u $TOPIC FORMAT UPSERT ENCODE AVRO `+options+`;
			CREATE SINK k FROM u $TOPIC FORMAT UPSERT ENCODE AVRO `+options+`; SHOW CREATE SINK k`, "")
	if strings.Contains(shown, password) || strings.Count(shown, "schema.registry.password = '[hidden]'") != 2 {
		t.Errorf("got:\n%s", shown)
	}
	r.expect(`ALTER TABLE u SET (schema.registry.password = 'wrong')`, "ERROR 28000")
	r.expect(`ALTER SINK k SET (schema.registry.password = 'wrong')`, "ERROR 28000")
}
