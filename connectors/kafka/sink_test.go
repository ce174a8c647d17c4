package kafka

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// testSink is a sink of CSV to the topic out, from a key k and a value v.
type testSink struct {
	*sink
	t testing.TB
}

func makeSink(t testing.TB, c *kafkatest.Cluster, envelope string, extra map[string]string) testSink {
	t.Helper()
	options := c.Options()
	options["topic"] = "out"
	maps.Copy(options, extra)
	manifest := slices.Concat(sinkOptions, connectionOptions)
	options, err := connectors.Resolve(manifest, options)
	if err != nil {
		t.Fatal(err)
	}
	s, err := newSink(connectors.SinkConfig{
		Identity: "test", Options: options, Format: connectors.Format{Envelope: envelope, Encoding: "csv"},
		Columns: []types.Column{{Name: "k", Type: types.Text.Type()}, {Name: "v", Type: types.Text.Type()}},
		Key:     []int{0}, Zone: time.UTC,
	})
	if err != nil {
		t.Fatal(err)
	}
	s.(*sink).destination.abortTimeout = time.Minute // A busy machine must not decide whether an abort is sent.
	t.Cleanup(func() { s.Close() })
	return testSink{s.(*sink), t}
}

func clusterWithOut(t testing.TB, partitions int32) *kafkatest.Cluster {
	c := kafkatest.Start(t, kafkatest.Config{Brokers: 3})
	c.Topic("out", partitions)
	return c
}

func (s testSink) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s testSink) open(state []byte) testSink {
	s.t.Helper()
	s.must(s.Open(s.t.Context(), state))
	return s
}

// write takes changes such as "-a=1 +a=2".
func (s testSink) write(epoch uint64, changes string) {
	s.t.Helper()
	var keys, values []string
	var weights []int64
	for change := range strings.FieldsSeq(changes) {
		k, v, _ := strings.Cut(change[1:], "=")
		keys, values = append(keys, k), append(values, v)
		weights = append(weights, map[byte]int64{'+': 1, '-': -1}[change[0]])
	}
	columns := []*batch.Vector{batch.Of(keys...), batch.Of(values...)}
	s.must(s.Write(epoch, &batch.Batch{Columns: columns, Weights: weights}))
}

func (s testSink) commit() []byte {
	s.t.Helper()
	state, err := s.Commit()
	s.must(err)
	return state
}

// expectOut checks the committed values of the topic, with ~ and the key for a tombstone.
func expectOut(t *testing.T, c *kafkatest.Cluster, want string) {
	t.Helper()
	var got []string
	for _, r := range c.Consume("out") {
		if r.Value == nil {
			r.Value = append([]byte("~"), r.Key...)
		}
		got = append(got, string(r.Value))
	}
	if got := strings.Join(got, " "); got != want {
		t.Errorf("got  %.300s\nwant %.300s", got, want)
	}
}

func TestSinkSkipsWhatKafkaHas(t *testing.T) {
	c := clusterWithOut(t, 1)
	s := makeSink(t, c, "plain", nil).open(nil)
	start := s.commit()
	expectOut(t, c, "")
	s.write(0, "+a=0")
	s.limits.most = 1 // so that a transaction ends within the epoch
	s.write(3, "+b=3 +c=3")
	s.limits = defaultLimits
	s.write(3, "+d=3")
	s.must(s.Close())
	expectOut(t, c, "a,0 b,3 c,3")

	s = makeSink(t, c, "plain", nil).open(start)
	s.write(0, "+a=0")
	s.commit()
	s.write(3, "+b=3")
	s.write(3, "+c=3 +d=3")
	s.write(4, "+e=4")
	state := s.commit()
	expectOut(t, c, "a,0 b,3 c,3 d,3 e,4")

	deleted, err := c.Admin().DeleteGroup(t.Context(), s.destination.id)
	s.must(err)
	s.must(deleted.Err)
	s = makeSink(t, c, "plain", nil).open(state)
	s.write(5, "+f=5")
	s.commit()
	expectOut(t, c, "a,0 b,3 c,3 d,3 e,4 f,5")
}

func TestSinkNetsEpochsOnlyWhenBehind(t *testing.T) {
	for _, test := range []struct {
		envelope   string
		separately time.Duration
		want       string
	}{
		{"upsert", time.Hour, "a,1 b,1 c,1 a,2 b,2 x,2 a,3 b,1 ~c ~x"},
		{"upsert", 0, "a,1 b,1 c,1 a,3 ~c"},
		{"debezium", 0, "c,a,1 c,b,1 c,c,1 d,a,1 c,a,3 d,c,1 ~c"},
	} {
		c := clusterWithOut(t, 1)
		s := makeSink(t, c, test.envelope, nil).open(nil)
		s.limits.separately = test.separately
		s.write(1, "+a=0 +b=1 +c=1 +a=1") // as from an append-only query
		s.commit()
		s.write(2, "-a=1 +a=2 -b=1 +b=2 +x=2")
		s.write(3, "-a=2 +a=3 -b=2 +b=1 -c=1 -x=2")
		s.commit()
		expectOut(t, c, test.want)
	}
}

func TestSinkPartitionsAndCompresses(t *testing.T) {
	const partitions, rows = 7, 700
	var changes strings.Builder
	for i := range rows {
		fmt.Fprintf(&changes, "+%d=%s ", i*i, strings.Repeat("v", 100))
	}
	java := kgo.StickyKeyPartitioner(nil).ForTopic("out")
	for code, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		c, envelope := clusterWithOut(t, partitions), []string{"upsert", "plain"}[code%2]
		s := makeSink(t, c, envelope, map[string]string{optionCodec: codec}).open(nil)
		s.write(1, changes.String())
		s.commit()
		records, counts := c.Consume("out"), make([]int, partitions)
		for _, r := range records {
			counts[r.Partition]++
			if r.Key != nil && java.Partition(r, partitions) != int(r.Partition) || int(r.Attrs.CompressionType()) != code {
				t.Fatalf("%s: %+v", codec, r)
			}
		}
		if len(records) != rows || slices.Min(counts) < rows/partitions/2 {
			t.Errorf("%s: the partitions have %v", codec, counts)
		}
	}
}

func TestSinkFitsBatchesToTheTopic(t *testing.T) {
	c := kafkatest.Start(t, kafkatest.Config{})
	s := makeSink(t, c, "plain", nil)
	s.must(c.CreateTopic("out", 1, map[string]string{"max.message.bytes": "1000"}))
	s.open(nil).write(1, strings.Repeat("+k="+strings.Repeat("v", 300)+" ", 50))
	s.commit()
	s.write(2, "+small=1 +large="+strings.Repeat("v", 1000))
	if _, err := s.Commit(); !pgerr.Is(err, pgerr.ProgramLimitExceeded) {
		t.Errorf("got %v", err)
	}
	c.Send("out", 0, "which an open transaction would hide")
	if n := len(c.Consume("out")); n != 51 {
		t.Errorf("the topic has %d messages", n)
	}
}

func TestSinkSendsInRounds(t *testing.T) {
	c := clusterWithOut(t, 2)
	s := makeSink(t, c, "plain", nil).open(nil)
	const rows = 3 * roundBytes / 10_000
	for i := range rows {
		s.write(1, fmt.Sprintf("+%05d=%010000d", i, i))
	}
	s.commit()
	records := c.Consume("out")
	if len(records) != rows || !slices.IsSortedFunc(records, func(a, b *kgo.Record) int {
		return 2*int(a.Partition-b.Partition) + slices.Compare(a.Value, b.Value)
	}) {
		t.Errorf("the topic has %d messages, or they are out of order", len(records))
	}
}

func TestSinkAtCreate(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, kafkatest.Config{})
	if err := makeSink(t, c, "plain", nil).Open(t.Context(), nil); !pgerr.Is(err, pgerr.UndefinedObject) {
		t.Errorf("with no topic: %v", err)
	}
	c = kafkatest.Start(t, kafkatest.Config{Extra: []kfake.Opt{kfake.AllowAutoTopicCreation()}})
	makeSink(t, c, "plain", nil).open(nil).commit()
	expectOut(t, c, "")
	patient := makeSink(t, c, "plain", map[string]string{optionTransactionTimeout: "2000000000"})
	if err := patient.Open(t.Context(), nil); !pgerr.Is(err, pgerr.InvalidParameterValue) {
		t.Errorf("with too long a timeout: %v", err)
	}
}

// BenchmarkSink includes the work of the broker, which runs in the same process.
func BenchmarkSink(b *testing.B) {
	keys := make([]string, batch.Size)
	for i := range keys {
		keys[i] = fmt.Sprint(i)
	}
	rows := batch.New(batch.Size, batch.Of(keys...), batch.Of("a typical value").Repeat(batch.Size))
	for _, envelope := range []string{"plain", "upsert"} {
		b.Run(envelope, func(b *testing.B) {
			s := makeSink(b, clusterWithOut(b, 4), envelope, nil).open(nil)
			b.ReportAllocs()
			for epoch := uint64(1); b.Loop(); epoch++ {
				s.must(s.Write(epoch, rows))
				s.commit()
			}
			b.ReportMetric(float64(b.N*batch.Size)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
