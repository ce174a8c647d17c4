package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/tests/program"
)

// outlets is a table with a sink of every kind. The sink csv begins a file for each row.
type outlets struct {
	*testing.T
	cluster *kafkatest.Cluster
	folder  string
	data    string
	server  *program.Server
	client  *program.Client
}

var (
	fileSinks = []string{"json", "csv", "parquet", "avro"}
	allSinks  = append([]string{"topic"}, fileSinks...)
)

func newOutlets(t *testing.T) *outlets {
	t.Parallel()
	o := &outlets{T: t, cluster: kafkatest.Start(t, kafkatest.Config{}), folder: t.TempDir()}
	o.cluster.Topic("topic", 1)
	o.serve(t.TempDir())
	o.client.Must("CREATE TABLE t (id int) APPEND ONLY", sinkTo(o.cluster, "topic", "", "PLAIN ENCODE CSV"))
	for _, name := range fileSinks {
		o.client.Must(fmt.Sprintf(`CREATE SINK "%s" FROM t WITH (connector = 'file', path = '%s/%[1]s'%[3]s)
			FORMAT PLAIN ENCODE %[1]s`, name, o.folder, map[string]string{"csv": ", max_file_size = '1'"}[name]))
	}
	return o
}

func (o *outlets) serve(data string) {
	o.data, o.server = data, program.Serve(o, data)
	o.client = o.server.Connect()
}

func (o *outlets) send(id int) { o.client.Must(fmt.Sprintf("INSERT INTO t VALUES (%d)", id), "FLUSH") }

func (o *outlets) alterAll(action string) {
	for _, name := range allSinks {
		o.client.Must(fmt.Sprintf(`ALTER SINK "%s" %s`, name, action))
	}
}

// restore stops the server, and serves a backup in its place.
func (o *outlets) restore(backup string) {
	o.server.Terminate()
	data, _ := program.Restore(o.T, backup)
	o.serve(data)
	o.client.Expect("SELECT DISTINCT state FROM mr_catalog.sinks", "paused")
}

func (o *outlets) expectDelivered(want ...string) {
	o.Helper()
	program.Check(o, program.Compare("topic", values(o.cluster.Consume("topic")), want))
	reader := program.Serve(o, o.TempDir()).Connect()
	for _, name := range fileSinks {
		reader.Must(fmt.Sprintf(`CREATE SOURCE "%s" (id int) WITH (connector = 'file', path = '%s/%[1]s')
			FORMAT PLAIN ENCODE %[1]s`, name, o.folder), fmt.Sprintf(`CREATE MATERIALIZED VIEW v_%s AS TABLE "%[1]s"`, name))
		reader.Expect("TABLE v_"+name, want...)
	}
}

func (o *outlets) expectFailing(state, cause string, names ...string) {
	o.Helper()
	if err := o.client.Exec("FLUSH"); err == nil {
		o.Error("FLUSH succeeded")
	}
	o.client.Expect(fmt.Sprintf("SELECT name FROM mr_catalog.sinks WHERE state = '%s' AND last_error ~ '%s'",
		state, cause), names...)
}

func TestRestoredSinksThatAreLevelGoOn(t *testing.T) {
	for name, lagging := range map[string]bool{"delivered before the backup": false, "delivered after it": true} {
		t.Run(name, func(t *testing.T) {
			o := newOutlets(t)
			o.send(1)
			if lagging {
				o.alterAll("PAUSE")
			}
			o.send(2)
			o.send(3)
			backup := o.server.Backup(t)
			o.alterAll("RESUME")
			o.client.Must("FLUSH")
			o.restore(backup)
			o.send(4)
			o.alterAll("RESUME")
			o.send(5)
			// What they have sent since must not be taken for the original's.
			o.server.Kill()
			o.serve(o.data)
			o.send(6)
			o.expectDelivered("1", "2", "3", "4", "5", "6")
		})
	}
}

func TestRestoredSinksThatAreAheadStop(t *testing.T) {
	o := newOutlets(t)
	o.send(1)
	backup := o.server.Backup(t)
	o.send(2)
	o.restore(backup)
	// The copy gets changes of the same size under the same epochs, and is restarted before it can notice.
	for id := 3; id < 10; id++ {
		o.send(id)
	}
	o.server.Kill()
	o.serve(o.data)
	o.alterAll("RESUME")
	expectFailure(t, o.client, "FLUSH", "55000")
	o.expectFailing("stopped", "ahead of the backup", allSinks...)
	o.server.Terminate()

	requests := o.count(kmsg.InitProducerID)
	o.serve(o.data)
	o.expectFailing("stopped", "ahead of the backup", allSinks...)
	if requests.Load() > 0 {
		t.Error("a sink that has stopped fenced its original")
	}
	o.expectDelivered("1", "2")

	o.client.Must(`DROP SINK "json", csv, parquet, avro, topic`,
		sinkTo(o.cluster, "topic", ", snapshot = false", "PLAIN ENCODE CSV"))
	o.send(10)
	expectMessages(t, o.cluster, "topic", "|1", "|2", "|10")
}

func TestRestoredSinksSayWhatIsMissing(t *testing.T) {
	o := newOutlets(t)
	o.send(1)
	o.server.Terminate() // which stores their progress
	o.serve(o.data)
	o.restore(o.server.Backup(t))
	aside := filepath.Join(t.TempDir(), "aside")
	program.Check(t, os.Rename(o.folder, aside))
	elsewhere := kafkatest.Start(t, kafkatest.Config{})
	elsewhere.Topic("topic", 1)
	const move = "ALTER SINK topic SET (properties.bootstrap.server = '%s')"
	o.client.Must(fmt.Sprintf(move, elsewhere.Servers()), "INSERT INTO t VALUES (2)")
	o.alterAll("RESUME")
	o.expectFailing("failing", "behind the backup|json-000001.jsonl. was removed", allSinks...)

	o.alterAll("PAUSE")
	program.Check(t, os.CopyFS(o.folder, os.DirFS(aside)))
	o.client.Must(fmt.Sprintf(move, o.cluster.Servers()))
	o.alterAll("RESUME")
	o.send(3)
	o.expectDelivered("1", "2", "3")
}

func TestOlderDataFolderLeavesTextFilesAlone(t *testing.T) {
	for name, restarted := range map[string]bool{"at once": false, "after a restart": true} {
		t.Run(name, func(t *testing.T) {
			o, older := newOutlets(t), t.TempDir()
			o.send(1)
			o.alterAll("PAUSE")
			o.server.Terminate()
			program.Check(t, os.CopyFS(older, os.DirFS(o.data)))
			o.serve(o.data)
			o.alterAll("RESUME")
			o.send(2)
			o.server.Terminate()
			o.serve(older)
			o.send(3)
			if restarted {
				o.server.Terminate()
				o.serve(older)
			}
			o.alterAll("RESUME")
			o.expectFailing("stopped", "ahead of the data folder", allSinks...)
			o.expectDelivered("1", "2")
		})
	}
}

// count counts the requests of some kinds from now on.
func (o *outlets) count(kinds ...kmsg.Key) *atomic.Int64 {
	var n atomic.Int64
	for _, kind := range kinds {
		o.cluster.ControlKey(kind.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			o.cluster.KeepControl()
			n.Add(1)
			return nil, nil, false
		})
	}
	return &n
}

func TestRestoredCopyLeavesKafkaAloneUntilResumed(t *testing.T) {
	o := newOutlets(t)
	o.cluster.Topic("in", 2)
	o.cluster.Send("in", 0, `{"id":1}`)
	o.client.Must(fmt.Sprintf(`CREATE SOURCE s (id int) WITH (connector = 'kafka', properties.bootstrap.server = '%s',
		topic = 'in') FORMAT PLAIN ENCODE JSON`, o.cluster.Servers()), "CREATE MATERIALIZED VIEW v AS TABLE s")
	o.send(1)
	data, resume := program.Restore(t, o.server.Backup(t))
	o.cluster.Send("in", 1, `{"id":2}`)
	o.client.Must("FLUSH")
	o.server.Terminate()

	requests := o.count(kmsg.OffsetCommit, kmsg.InitProducerID, kmsg.Produce)
	o.serve(data)
	o.send(2)
	o.client.Expect("TABLE v", "1")
	o.server.Terminate()
	if requests.Load() > 0 || strings.Count(resume, "RESUME") != len(allSinks)+1 {
		t.Fatalf("the copy made %d requests, and is resumed by:\n%s", requests.Load(), resume)
	}
	o.expectDelivered("1")

	o.cluster.Send("in", 0, `{"id":3}`)
	o.serve(data)
	o.client.Must(resume, "FLUSH")
	o.client.Expect("TABLE v", "1", "2", "3")
	o.expectDelivered("1", "2")
	offsets, err := o.cluster.Admin().FetchOffsets(t.Context(), "millrace-s")
	if shown, _ := offsets.Lookup("in", 0); err != nil || shown.At != 2 {
		t.Errorf("the group shows the offset %d: %v", shown.At, err)
	}
}
