package kafka

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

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
	client.Must("CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	expectFailure(t, client, create("missing", ""), "42704")
	expectFailure(t, client, create("no such name", ""), "22023")
	expectFailure(t, client, create("out", ", properties.transaction.timeout.ms = 'long'"), "22023")
	client.Must("BEGIN", create("out", ""), "ROLLBACK",
		create("out", ""), "FLUSH", "DROP SINK s")
	expectMessages(t, cluster, "out", `{"id":1}|{"id":1,"v":"a"}`, `{"id":2}|{"id":2,"v":"b"}`)
	cluster.Stop()
	expectFailure(t, client, create("out", ""), "08006")
}

// sinkTo creates a sink of the table t, named after its topic.
func sinkTo(cluster *kafkatest.Cluster, topic, more, format string) string {
	return fmt.Sprintf(`CREATE SINK %s FROM t WITH (connector = 'kafka', properties.bootstrap.server = '%s',
		topic = '%[1]s'%[3]s) FORMAT %s`, topic, cluster.Servers(), more, format)
}

// expectMessages checks a topic's committed keys and values, in any order.
func expectMessages(t *testing.T, cluster *kafkatest.Cluster, topic string, want ...string) {
	t.Helper()
	var got []string
	for _, r := range cluster.Consume(topic) {
		got = append(got, program.Row(string(r.Key), string(r.Value)))
	}
	program.Check(t, program.Compare(topic, got, want))
}

func TestNoTombstoneForKeyNeverSent(t *testing.T) {
	const rows = 20_000
	cluster, data := kafkatest.Start(t, kafkatest.Config{}), t.TempDir()
	for _, topic := range []string{"blank", "used", "events"} {
		cluster.Topic(topic, partitions)
	}
	cluster.Send("used", 0, "earlier")
	server := program.Serve(t, data, "--workers", "2")
	server.Connect().Must("CREATE TABLE t (id int PRIMARY KEY, v int)",
		fmt.Sprintf("INSERT INTO t SELECT i, 0 FROM generate_series(1, %d) AS i", rows),
		sinkTo(cluster, "blank", ", snapshot = false", "UPSERT ENCODE CSV"),
		sinkTo(cluster, "used", ", snapshot = false", "UPSERT ENCODE CSV"),
		sinkTo(cluster, "events", ", snapshot = false", "DEBEZIUM ENCODE CSV"),
		"UPDATE t SET v = 1 WHERE id % 2 = 0", "FLUSH", "UPDATE t SET v = 0", "FLUSH")
	server.Kill()
	program.Serve(t, data, "--workers", "3").Connect().Must("DELETE FROM t", "FLUSH")

	blank, used, events := []string{}, []string{"|earlier"}, []string{}
	for id := 1; id <= rows; id++ {
		message := func(value string) string { return strings.ReplaceAll("#|"+value, "#", fmt.Sprint(id)) }
		if id%2 == 0 {
			blank, used = append(blank, message("#,1"), message("#,0"), message("")), append(used, message("#,1"), message("#,0"))
			events = append(events, message("d,#,0"), message("c,#,1"), message("d,#,1"), message("c,#,0"))
		}
		used, events = append(used, message("")), append(events, message("d,#,0"), message(""))
	}
	expectMessages(t, cluster, "blank", blank...)
	expectMessages(t, cluster, "used", used...)
	expectMessages(t, cluster, "events", events...)
}

func TestKillBetweenTheTransactionsOfAnEpoch(t *testing.T) {
	const rows, width = 800, 100_000
	cluster, data := kafkatest.Start(t, kafkatest.Config{}), t.TempDir()
	cluster.Topic("out", partitions)
	transactions, between := 0, make(chan struct{})
	cluster.ControlKey(kmsg.AddPartitionsToTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if transactions++; transactions < 2 {
			return nil, nil, false
		}
		close(between)
		return nil, nil, true
	})
	server := program.Serve(t, data)
	server.Connect().Must("CREATE TABLE t (id int PRIMARY KEY, v text)",
		sinkTo(cluster, "out", ", properties.compression.codec = 'lz4'", "UPSERT ENCODE CSV"),
		fmt.Sprintf("INSERT INTO t SELECT i, repeat('v', %d) FROM generate_series(1, %d) AS i", width, rows))
	<-between
	server.Kill()
	if n := len(cluster.Consume("out")); n == 0 || n >= rows {
		t.Fatalf("the first transaction had %d rows", n)
	}
	program.Serve(t, data).Connect().Must("FLUSH")
	records, keys := cluster.Consume("out"), map[string]bool{}
	for _, r := range records {
		keys[string(r.Key)] = true
	}
	if len(records) != rows || len(keys) != rows {
		t.Errorf("the topic has %d messages, with %d keys", len(records), len(keys))
	}
}

func TestOlderDataFolderStopsItsSinks(t *testing.T) {
	cluster, data, backup := kafkatest.Start(t, kafkatest.Config{}), t.TempDir(), t.TempDir()
	cluster.Topic("out", 1)
	server := program.Serve(t, data)
	server.Connect().Must("CREATE TABLE t (id int PRIMARY KEY)", sinkTo(cluster, "out", "", "UPSERT ENCODE CSV"),
		fmt.Sprintf("CREATE SINK files FROM t WITH (connector = 'file', path = '%s') FORMAT UPSERT ENCODE PARQUET", t.TempDir()))
	server.Terminate()
	program.Check(t, os.CopyFS(backup, os.DirFS(data)))
	server = program.Serve(t, data)
	server.Connect().Must("INSERT INTO t VALUES (1)", "FLUSH", "INSERT INTO t VALUES (2)", "FLUSH")
	server.Terminate()

	// The second run begins beyond the epoch that Kafka has.
	for run := range 2 {
		server = program.Serve(t, backup)
		client := server.Connect()
		for i := range 10 {
			err := client.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d)", 100+10*run+i), "FLUSH")
			if program.SQLState(err) != "55000" {
				t.Fatalf("run %d: %v", run, err)
			}
		}
		client.Expect("SELECT name FROM mr_catalog.sinks WHERE last_error LIKE '%ahead of the data folder%'", "out", "files")
		server.Terminate()
	}
	expectMessages(t, cluster, "out", "1|1", "2|2")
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
