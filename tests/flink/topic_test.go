package flink

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/tests/program"
)

// TestTopicWithoutConnector has the cluster refuse a topic, which Millrace then relays.
func TestTopicWithoutConnector(t *testing.T) {
	r, broker := newRig(t), kafkatest.Start(t, kafkatest.Config{})
	broker.Topic("events", 1)
	broker.Send("events", 0, `{"n": 7}`)
	r.Must(fmt.Sprintf(`CREATE SOURCE event (n int) WITH (connector = 'kafka', topic = 'events',
		properties.bootstrap.server = '%s') FORMAT PLAIN ENCODE JSON`, broker.Servers()))
	r.refuses("CREATE MATERIALIZED VIEW v WITH (engine = big) AS TABLE event", "0A000", "kafka")
	r.Must("CREATE MATERIALIZED VIEW v WITH (engine = big, relay_sources = true) AS TABLE event")
	r.Expect("TABLE v", "7")
	r.dropAll()
}

// TestTopicFeed runs the runner's half of the Kafka path, on messages that Flink's file connector brings instead.
func TestTopicFeed(t *testing.T) {
	r, messages := &rig{t: t, cluster: sharedCluster(t), staging: t.TempDir()}, t.TempDir()
	program.Check(t, os.WriteFile(filepath.Join(messages, "0"), []byte(`{"at": "1970-01-01 00:00:01"}
		{"at": "1970-01-01 00:00:00"}
		{"at": 5
		{"at": "1970-01-01 00:00:03"}`), 0o666))
	d := flink.Deployment{Identity: "topic", Name: "topic", Epoch: 1, Parallelism: 1, Script: script.Script{
		Inputs: []script.Input{{
			Name: "event", Reader: script.Topic, Keys: []string{"at"}, Slack: 1, Shift: 10_000,
			Columns: []script.Column{{Name: "moment", Kind: types.TimestampKind, Key: "at"}},
			Table: fmt.Sprintf("CREATE TEMPORARY TABLE event_records (payload BYTES, topic AS 't', `partition` AS 0, `offset` AS 0, "+
				`row_time AS event_time(payload), WATERMARK FOR row_time AS row_time - INTERVAL '0 00:00:00.001' DAY(3) TO SECOND(3))
				WITH ('connector' = 'filesystem', 'path' = '%s', 'format' = 'raw', 'source.monitor-interval' = '1 s')`, messages),
		}},
		Outputs: []script.Step{{Name: script.Changes, Query: `SELECT MAX(moment)
			FROM TABLE(TUMBLE(TABLE event, DESCRIPTOR(row_time), INTERVAL '2' SECOND)) GROUP BY window_start, window_end`}},
	}}
	engine, err := flink.NewEngine(map[string]string{
		"url": r.cluster.address, "staging": "file://" + r.staging, "checkpoint.interval.ms": "200",
	})
	program.Check(t, err)
	folder, err := engine.Open(t.Context(), d.Identity)
	program.Check(t, err)
	program.Check(t, folder.Offer(flink.Manifest{Epoch: 1}))
	program.Check(t, engine.Run(t.Context(), d))
	var out flink.Output
	await(t, "a window to close", func() bool {
		out, err = folder.Harvest(1, 0, 0)
		return err != nil || out.Streams[script.Changes] != nil
	})
	program.Check(t, err)
	got := []string{fmt.Sprint(out.Streams[script.Changes][0].Values.Next().Int())}
	for _, report := range out.Streams["0"] {
		got = append(got, program.Row(report.Values.Next().Text(), report.Values.Next().Text(), report.Values.Next().Text()))
	}
	program.Check(t, program.Compare("output", got, []string{"1000000", "rejected|late|t/0@0", "rejected|decode|t/0@0"}))

	program.Check(t, folder.Offer(flink.Manifest{Epoch: 2}))
	await(t, "the superseded job to end itself", func() bool { return r.cluster.liveJobs(t) == nil })
}
