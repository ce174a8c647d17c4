package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/exec/wall"
)

// fromTopic ends a CREATE SOURCE that reads JSON from the topic t.
func fromTopic(servers, more string) string {
	return fmt.Sprintf(`WITH (connector = 'kafka', topic = 't', properties.bootstrap.server = '%s'%s) FORMAT PLAIN ENCODE JSON`, servers, more)
}

func (c *client) expectTranscript(sql, want string) {
	c.t.Helper()
	if got, _ := c.run(c.t.Context(), sql); !strings.Contains("\n"+got, "\n"+want) {
		c.t.Fatalf("%s\ngot:\n%swant:\n%s", sql, got, want)
	}
}

func TestKafkaSourceFeedsViewsOnce(t *testing.T) {
	k, db := kafkatest.Start(t, kafkatest.Config{Brokers: 2, Durable: true}), open(t, 2)
	create := `CREATE SOURCE s (n int) INCLUDE key INCLUDE partition INCLUDE offset INCLUDE timestamp INCLUDE header INCLUDE payload ` + fromTopic(k.Servers(), "")
	db.client("").expectTranscript(create, `ERROR 42704: Kafka topic "t" does not exist`)
	k.Topic("t", 2)
	k.Produce(&kgo.Record{
		Topic: "t", Partition: 1, Key: []byte("k"), Value: []byte(`{"n": 1}`), Timestamp: time.UnixMilli(1700000000123),
		Headers: []kgo.RecordHeader{{Key: "b", Value: []byte("old")}, {Key: "a"}, {Key: "b", Value: []byte("\"\xff")}},
	})
	db.client("").must(`%s; CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(n) FROM s`, create)
	db.client("").expectTranscript(`SELECT * FROM s`, `1|\x6b|1|0|2023-11-14 22:13:20.123+00|{"a": null, "b": "\"`+"\uFFFD"+`"}|{"n": 1}`)

	k.Begin("a", kafkatest.Records("t", 0, `{"n": 1000}`)...)(false)
	k.Begin("b", kafkatest.Records("t", 0, `{"n": 2}`, `{"n": "three"}`)...)(true)
	db.client("").expectTranscript(`FLUSH; SELECT * FROM total`, "2|3\n")
	db.client("").expectTranscript(`SELECT position FROM mr_catalog.rejected_rows`, "t/0@3\n")
	k.Restart()
	db.restart()
	k.Send("t", 1, `{"n": 4}`)
	db.client("").must(`CREATE MATERIALIZED VIEW later AS SELECT count(*), sum(n) FROM s`)
	db.client("").expectTranscript(`FLUSH; SELECT * FROM total, later`, "3|7|3|7\n")

	db.stop()
	k.Send("t", 1, `{"n": 8}`, `{"n": 16}`)
	if err := k.DeleteRecords("t", 1, 3); err != nil {
		t.Fatal(err)
	}
	db.start()
	db.client("").expectTranscript(`FLUSH`, "ERROR 55000")
}

func TestEmptyKafkaPartitionHoldsTheWatermark(t *testing.T) {
	k, db := kafkatest.Start(t, kafkatest.Config{}), open(t, 2)
	db.options.Clock = wall.Manual()
	db.restart()
	k.Topic("t", 3)
	c := db.client("")
	c.must(`CREATE SOURCE s (at timestamptz, WATERMARK FOR at AS at) %s; CREATE MATERIALIZED VIEW v AS SELECT * FROM s`,
		fromTopic(k.Servers(), ", idle_timeout = '1 minute'"))
	const progress = `FLUSH; SELECT watermark, watermark_split FROM mr_catalog.sources`
	k.Send("t", 0, `{"at": "2024-01-01 12:00:30Z"}`)
	c.expectTranscript(progress, "NULL|t/1\n")
	c.must(`SELECT mr_catalog.advance_clock('30 seconds')`)
	k.Send("t", 1, `{"at": "2024-01-01 12:00:10Z"}`)
	c.expectTranscript(progress, "NULL|t/2\n")
	c.must(`SELECT mr_catalog.advance_clock('30 seconds')`)
	c.expectTranscript(progress, "2024-01-01 12:00:10+00|t/1\n")
}
