package kafka

import (
	"fmt"
	"testing"

	"github.com/millrace-db/millrace/connectors/format/schemas/schemastest"
	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/tests/program"
)

func TestCreateSink(t *testing.T) {
	cluster := kafkatest.Start(t, kafkatest.Config{})
	cluster.Topic("out", 1)
	create := func(topic, more string) string {
		return fmt.Sprintf(`CREATE SINK s FROM t WITH (connector = 'kafka', properties.bootstrap.server = '%s',
			topic = '%s'%s) FORMAT UPSERT ENCODE JSON`, cluster.Servers(), topic, more)
	}
	client := program.Serve(t, t.TempDir()).Connect()
	refused := func(sql, code string) {
		t.Helper()
		if err := client.Exec(sql); program.SQLState(err) != code {
			t.Errorf("got %v, want %s", err, code)
		}
	}
	client.Must("CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	refused(create("missing", ""), "42704")
	refused(create("no such name", ""), "22023")
	refused(create("out", ", properties.transaction.timeout.ms = 'long'"), "22023")
	client.Must("BEGIN", create("out", ""), "ROLLBACK",
		create("out", ", snapshot = false"),
		"DELETE FROM t WHERE id = 1", "FLUSH", "UPDATE t SET v = 'c'", "FLUSH", "DELETE FROM t", "FLUSH", "DROP SINK s")
	var got []string
	for _, r := range cluster.Consume("out") {
		got = append(got, program.Row(string(r.Key), string(r.Value)))
	}
	program.Check(t, program.Compare("out", got, []string{`{"id":2}|{"id":2,"v":"c"}`, `{"id":2}|`}))
	cluster.Stop()
	refused(create("out", ""), "08006")
}

// What a sink writes, a table reads back.
func TestRoundTrip(t *testing.T) {
	cluster, registry := kafkatest.Start(t, kafkatest.Config{}), schemastest.NewRegistry(t)
	client := program.Serve(t, t.TempDir()).Connect()
	const columns = " (v text, id int PRIMARY KEY, n numeric(8,2), at timestamp)"
	avro := fmt.Sprintf("AVRO (schema.registry = '%s')", registry.URL())
	formats := []string{
		"UPSERT ENCODE JSON", "UPSERT ENCODE CSV", "UPSERT ENCODE " + avro, "DEBEZIUM ENCODE JSON", "DEBEZIUM ENCODE " + avro,
	}
	client.Must("CREATE TABLE t"+columns,
		"INSERT INTO t SELECT '=v,' || i, i, i / 4.0, '2030-01-02 03:04:05.06' FROM generate_series(1, 5000) AS i")
	for i, format := range formats {
		name := fmt.Sprint("copy", i)
		cluster.Topic(name, partitions)
		with := fmt.Sprintf(" WITH (connector = 'kafka', properties.bootstrap.server = '%s', topic = '%s') FORMAT %s",
			cluster.Servers(), name, format)
		client.Must("CREATE SINK to_"+name+" FROM t"+with, "CREATE TABLE "+name+columns+with)
	}
	client.Must("FLUSH", "DELETE FROM t WHERE id % 3 = 0", "UPDATE t SET v = NULL WHERE id % 5 = 0", "FLUSH", "FLUSH")
	for i, format := range formats {
		if err := client.VerifySame("t", fmt.Sprint("copy", i), "v, id, n, at"); err != nil {
			t.Errorf("%s: %v", format, err)
		}
	}
}
