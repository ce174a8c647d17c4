package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/tests/program"
)

// viewOf creates the source s, with some more options, and the view v of its numbers.
func viewOf(cluster *kafkatest.Cluster, options string) string {
	return fmt.Sprintf(`CREATE SOURCE s (n int) WITH (connector = 'kafka', properties.bootstrap.server = '%s', %s)
		FORMAT PLAIN ENCODE CSV; CREATE MATERIALIZED VIEW v AS SELECT n FROM s`, cluster.Servers(), options)
}

func expectFailure(t *testing.T, client *program.Client, sql, code string) {
	t.Helper()
	if err := client.Exec(sql); program.SQLState(err) != code {
		t.Fatalf("%s: got %v, want %s", sql, err, code)
	}
}

func TestSkipLostOffsetsAndMirror(t *testing.T) {
	cluster := kafkatest.Start(t, kafkatest.Config{})
	cluster.Topic("classified", 1)
	cluster.Send("classified", 0, "0")
	server := program.Serve(t, t.TempDir())
	client := server.Connect()
	client.Must("CREATE SECRET topic AS 'classified'", viewOf(cluster, "topic = SECRET topic"), "ALTER SOURCE s PAUSE")
	cluster.Send("classified", 0, "1", "2", "3", "four")
	program.Check(t, cluster.DeleteRecords("classified", 0, 3))
	client.Must("ALTER SOURCE s RESUME")
	expectFailure(t, client, "FLUSH", "55000")
	client.Expect("SELECT state FROM mr_catalog.sources AS s WHERE last_error NOT LIKE '%classified%'", "failing")

	client.Must("ALTER SOURCE s SET (scan.lost.offsets = 'skip')", "FLUSH")
	client.Expect("SELECT n FROM v", "0", "3")
	client.Expect("SELECT position FROM mr_catalog.rejected_rows", "[hidden]/0@1", "[hidden]/0@4")
	server.Terminate()
	offsets, err := cluster.Admin().FetchOffsets(t.Context(), "millrace-s")
	if program.Check(t, err); offsets["classified"][0].At != 5 {
		t.Errorf("the group has %v", offsets)
	}
}

func TestLeaderlessPartitionHoldsUpNoOther(t *testing.T) {
	cluster := kafkatest.Start(t, kafkatest.Config{})
	cluster.Topic("in", 2)
	client := program.Serve(t, t.TempDir()).Connect()
	client.Must(viewOf(cluster, "topic = 'in'"))
	fault := cluster.Fault(kfake.Fault{
		Keys: []kmsg.Key{kmsg.ListOffsets, kmsg.Fetch}, Partitions: []int32{0}, Err: kerr.LeaderNotAvailable, Count: -1,
	})
	cluster.Send("in", 0, "0")
	cluster.Send("in", 1, "1")
	client.Await("SELECT n FROM v", "1")
	expectFailure(t, client, "FLUSH", "58030")
	fault.Remove()
	client.Must("FLUSH")
	client.Expect("SELECT n FROM v", "0", "1")
}

func TestRelativeCertificateOutlastsTheWorkingDirectory(t *testing.T) {
	cluster, data, first := kafkatest.Start(t, kafkatest.Config{TLS: true}), t.TempDir(), t.TempDir()
	cluster.Topic("in", 1)
	program.Check(t, os.WriteFile(filepath.Join(first, "ca.pem"), []byte(cluster.Options()["properties.ssl.ca.pem"]), 0o600))
	t.Chdir(first)
	server := program.Serve(t, data)
	server.Connect().Must(viewOf(cluster, "topic = 'in', properties.ssl.ca.location = 'ca.pem'"), fmt.Sprintf(
		`CREATE CONNECTION c WITH (type = 'kafka', properties.bootstrap.server = '%s', properties.ssl.ca.location = 'ca.pem');
		CREATE SOURCE connected (n int) WITH (connection = c, topic = 'in') FORMAT PLAIN ENCODE CSV`, cluster.Servers()))
	server.Terminate()
	t.Chdir(t.TempDir())
	cluster.Send("in", 0, "1")
	client := program.Serve(t, data).Connect()
	client.Must("FLUSH")
	client.Expect("SELECT * FROM v, connected", "1|1")
}
