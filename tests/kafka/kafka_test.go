// Package kafka checks that the built program reads and writes Kafka exactly once, against clients that are not its
// own.
//
// A longer run, or a failed one again:
//
//	go test ./tests/kafka -kills 500 -seed 7
package kafka

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-db/millrace/tests/program"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of every random choice")
	kills = flag.Int("kills", 50, "how often the server is killed")
)

func TestMain(m *testing.M) { program.Main(m) }

// pipeline joins orders to the payments that follow them in time, and sums those by window and by region.
func pipeline(servers string) []string {
	with := func(topic, more string) string {
		return fmt.Sprintf(" WITH (connector = 'kafka', properties.bootstrap.server = '%s', topic = '%s'%s)",
			servers, topic, more)
	}
	const watermark, plain = "at timestamp, WATERMARK FOR at AS at - INTERVAL '1 second')", " FORMAT PLAIN ENCODE JSON"
	return []string{
		"CREATE SOURCE orders (id int, region int, " + watermark + with("orders", "") + plain,
		"CREATE SOURCE payments (id int, amount int, " + watermark + with("payments", "") + plain,
		`CREATE MATERIALIZED VIEW paid AS SELECT o.id, region, amount, o.at FROM orders o JOIN payments p
			ON p.id = o.id AND p.at BETWEEN o.at AND o.at + INTERVAL '2 seconds'`,
		// Regions come and go in this view.
		`CREATE MATERIALIZED VIEW totals AS SELECT region, count(*) AS n, sum(amount) AS amount FROM paid
			GROUP BY region HAVING count(*) % 3 <> 0`,
		`CREATE SINK windows AS SELECT window_start, region, count(*) AS n, sum(amount) AS amount
			FROM TUMBLE(paid, at, '1 second') GROUP BY window_start, region EMIT ON WINDOW CLOSE` +
			with("windows", "") + plain,
		"CREATE SINK joined AS SELECT id, amount FROM paid" +
			with("joined", ", primary_key = 'id', properties.compression.codec = 'lz4'") + plain,
		"CREATE SINK changes FROM totals" + with("changes", "") + " FORMAT UPSERT ENCODE JSON",
	}
}

// TestExactlyOnce kills the server again and again, while brokers fail and upstream transactions abort.
func TestExactlyOnce(t *testing.T) {
	t.Logf("the choices, though not the timing, repeat with -seed %d", *seed)
	random := rand.New(rand.NewPCG(*seed, 0))
	brokers := startBrokers(t, random)
	shop, data := newShop(brokers.Cluster, random), t.TempDir()
	for _, topic := range []string{"windows", "joined", "changes"} {
		brokers.Topic(topic, partitions)
	}
	serve := func() *program.Server { return program.Serve(t, data, "--workers", fmt.Sprint(1+random.IntN(3))) }

	server := serve()
	server.Connect().Must(pipeline(brokers.Servers())...)
	for range *kills {
		brokers.misbehave()
		for range 1 + random.IntN(3) {
			shop.trade()
			select {
			case <-brokers.awkwardMoment():
			case <-time.After(time.Duration(random.IntN(200)) * time.Millisecond):
			}
		}
		server.Kill()
		server = serve()
	}
	brokers.behave()
	shop.close()
	client := server.Connect()
	client.Must("FLUSH")

	windows := values(brokers.Consume("windows"))
	program.Check(t, program.Compare("windows", windows, shop.windows()))
	program.Check(t, program.Compare("joined", values(brokers.Consume("joined")), shop.joined))
	client.Expect("SELECT region, n, amount FROM totals", fold(t, brokers.Consume("changes"))...)
	client.Expect("SELECT count(*) FROM mr_catalog.rejected_rows", "0")
	t.Logf("%d windows, from %d transactions of the sinks", len(windows), brokers.commits.Load())
	if int(brokers.commits.Load()) < *kills/5 {
		t.Error("the sinks hardly ran between the kills")
	}
	t.Run("kcat", func(t *testing.T) {
		program.Check(t, program.Compare("windows", kcat(t, brokers.Servers(), "windows"), shop.windows()))
	})
}

func values(records []*kgo.Record) (values []string) {
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}

// fold returns the rows that the changes to totals leave.
func fold(t *testing.T, changes []*kgo.Record) []string {
	rows := map[string]string{}
	for _, r := range changes {
		key := string(r.Key)
		if r.Value == nil {
			if rows[key] == "" {
				t.Errorf("a tombstone for %s, which has no row", key)
			}
			delete(rows, key)
			continue
		}
		var total struct{ Region, N, Amount int }
		program.Check(t, json.Unmarshal(r.Value, &total))
		row := program.Row(total.Region, total.N, total.Amount)
		if rows[key] == row {
			t.Errorf("%s was sent twice", r.Value)
		}
		rows[key] = row
	}
	return slices.Collect(maps.Values(rows))
}

// kcat returns a topic's committed values as librdkafka reads them.
func kcat(t *testing.T, servers, topic string) []string {
	if _, err := exec.LookPath("kcat"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("kcat is not installed")
	}
	output, err := exec.CommandContext(t.Context(), "kcat", "-C", "-b", servers, "-t", topic, "-e", "-q",
		"-X", "isolation.level=read_committed", "-X", "check.crcs=true").Output()
	program.Check(t, err)
	return strings.Fields(string(output))
}
