//go:build unix

package engine_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
)

const (
	bidCount, bidPartitions = 1_000_000, 4
	// brokerVariable tells a copy of the test program to be the broker, and names the compression.
	brokerVariable = "MILLRACE_BENCHMARK_BROKER"
)

// eachBid makes the same Nexmark bids every time, of about 250 bytes each.
func eachBid(yield func(n int, bid []byte) bool) {
	random, extra := rand.New(rand.NewPCG(1, 1)), make([]byte, 80)
	for n := range bidCount {
		for i := range extra {
			extra[i] = 'a' + byte(random.IntN(26))
		}
		at := time.UnixMilli(1_700_000_000_000 + int64(n/10)).UTC().Format("2006-01-02 15:04:05.000")
		yield(n, fmt.Appendf(nil, `{"auction":%d,"bidder":%d,"price":%d,"channel":"channel-%d",`+
			`"url":"https://www.nexmark.com/%s/item.htm?query=1","date_time":"%s","extra":"%s"}`,
			1000+n/15+random.IntN(100), 1000+n/50+random.IntN(1000), random.IntN(10_000_000), random.IntN(10_000),
			extra[:12], at, extra[12:]))
	}
}

// BenchmarkNexmarkQ1 compares the CPU that a bid costs from files and from Kafka. Each round reads from both, so that
// they meet the same load on the machine. The broker is another process, whose CPU does not count. The files are
// compressed as the topic is, except that the file connector does not read LZ4.
func BenchmarkNexmarkQ1(b *testing.B) {
	if compression := os.Getenv(brokerVariable); compression != "" {
		serveBids(b, compression)
	}
	for _, compression := range []string{"none", "lz4", "gzip", "zstd"} {
		b.Run(compression, func(b *testing.B) {
			files := fmt.Sprintf(`WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON`, writeBids(b, compression))
			topic := fromTopic(startBroker(b, compression), "")
			var fromFiles, fromKafka time.Duration
			for b.Loop() {
				fromFiles += costOfQ1(b, files)
				fromKafka += costOfQ1(b, topic)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(fromFiles)/float64(b.N*bidCount), "file-cpu-ns/bid")
			b.ReportMetric(float64(fromKafka)/float64(b.N*bidCount), "kafka-cpu-ns/bid")
			b.ReportMetric(float64(fromKafka)/float64(fromFiles), "kafka/file")
		})
	}
}

func costOfQ1(b *testing.B, from string) time.Duration {
	c := open(b, 2).client("")
	c.must(`CREATE SOURCE bid (auction bigint, bidder bigint, price bigint, channel text, url text, date_time timestamp,
		extra text, WATERMARK FOR date_time AS date_time - INTERVAL '4 seconds') %s`, from)
	before := cpuTime(b)
	c.must(`CREATE SINK q1 AS SELECT auction, bidder, 0.908 * price AS price, date_time, extra FROM bid
		WITH (connector = 'blackhole'); FLUSH`)
	cost := cpuTime(b) - before
	c.expectTranscript(`SELECT lag, (SELECT count(*) FROM mr_catalog.rejected_rows), watermark FROM mr_catalog.sources`, "0|0|2023-11-14 22:14:55.999")
	c.must(`DROP SOURCE bid CASCADE`)
	return cost
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func writeBids(b *testing.B, compression string) (dir string) {
	var files [bidPartitions][]byte
	for i := range files {
		files[i] = make([]byte, 0, 256*bidCount/bidPartitions)
	}
	for n, bid := range eachBid {
		files[n%bidPartitions] = append(append(files[n%bidPartitions], bid...), '\n')
	}
	dir = b.TempDir()
	for i, data := range files {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".jsonl")), compressBids(data, compression), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

// compressBids has no errors to look at, as it writes to memory.
func compressBids(data []byte, compression string) []byte {
	var compressed bytes.Buffer
	var w io.WriteCloser
	switch compression {
	case "gzip":
		w = gzip.NewWriter(&compressed)
	case "zstd":
		w, _ = zstd.NewWriter(&compressed)
	default:
		return data
	}
	_, _ = w.Write(data)
	_ = w.Close()
	return compressed.Bytes()
}

func startBroker(b *testing.B, compression string) (servers string) {
	broker := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkNexmarkQ1$")
	broker.Env = append(os.Environ(), brokerVariable+"="+compression)
	_, inErr := broker.StdinPipe()
	output, outErr := broker.StdoutPipe()
	if err := broker.Start(); err != nil {
		b.Fatal(err, inErr, outErr)
	}
	b.Cleanup(func() { _ = broker.Wait() }) // which reports that the context killed it
	servers, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		b.Fatal(err)
	}
	return strings.TrimSpace(servers)
}

// serveBids prints the address of a broker that has the bids, and exits when its input ends.
func serveBids(b *testing.B, compression string) {
	codecs := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "lz4": kgo.Lz4Compression(), "gzip": kgo.GzipCompression(), "zstd": kgo.ZstdCompression(),
	}
	k := kafkatest.Start(b, kafkatest.Config{})
	k.Topic("t", bidPartitions)
	const javaBatchBytes = 16 << 10
	producer := k.Client(kgo.ProducerBatchCompression(codecs[compression]), kgo.ProducerBatchMaxBytes(javaBatchBytes), kgo.ProducerLinger(time.Second))
	for n, bid := range eachBid {
		producer.Produce(b.Context(), &kgo.Record{Topic: "t", Partition: int32(n % bidPartitions), Value: bid}, nil)
	}
	if err := producer.Flush(b.Context()); err != nil {
		b.Fatal(err)
	}
	fmt.Println(k.Servers())
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}
