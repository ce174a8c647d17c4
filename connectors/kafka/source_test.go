package kafka

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestSourceFollowsResumesAndReplays(t *testing.T) {
	for name, config := range map[string]kafkatest.Config{
		"plain":     {Brokers: 3},
		"secure":    {Brokers: 2, TLS: true, SASL: "SCRAM-SHA-256"},
		"Kafka 1.0": {Extra: []kfake.Opt{kfake.MaxVersions(kversion.V1_0_0())}},
	} {
		t.Run(name, func(t *testing.T) {
			k := startTopic(t, config, 3)
			k.Send("t", 0, numbered(1, 100)...)
			k.Send("t", 2, numbered(101, 103)...)
			f := follow(t, k)
			succeed(t, f.source.Check())
			f.expect(counted(1, 103))
			f.expect("")
			_, err := k.Admin().CreatePartitions(t.Context(), 1, "t")
			succeed(t, err)
			succeed(t, k.Client().ProduceSync(t.Context(), kafkatest.Records("t", 3, numbered(104, 105)...)...).FirstErr())
			f.expect("104 105")
			k.Send("t", 1, `{"n": 106}`, "[")
			f.resume().expect("106 (t/1@1: the message is not a JSON object)")
			k.Send("t", 0, numbered(107, 110)...)
			f.expectReplay(counted(1, 100) + " 106 (t/1@1: the message is not a JSON object) " + counted(101, 105))
		})
	}
}

func TestSourceResumesWithinABatch(t *testing.T) {
	k := startTopic(t, kafkatest.Config{}, 1)
	produceBatch(t, k, kafkatest.Records("t", 0, numbered(1, 9)...))
	f := follow(t, k)
	_, err := f.scanner.Poll()
	succeed(t, err)
	chunk, err := f.scanner.Next("0")
	succeed(t, err)
	if seen, status := f.take("0", chunk), f.scanner.Status("0"); len(seen) != 2 || status.Unread != 7 || status.Name != "t/0" {
		t.Fatalf("got %v, %+v", seen, status)
	}
	f.expectReplay("1 2")
	f.resume().expect(counted(3, 9))
}

func produceBatch(t *testing.T, k *kafkatest.Cluster, records []*kgo.Record, settings ...kgo.Opt) {
	client := k.Client(append(settings, kgo.ManualFlushing())...)
	for _, r := range records {
		client.Produce(t.Context(), r, nil)
	}
	succeed(t, client.Flush(t.Context()))
}

func TestSourceStartup(t *testing.T) {
	k := startTopic(t, kafkatest.Config{}, 2)
	for n, r := range kafkatest.Records("t", 0, numbered(1, 4)...) {
		r.Timestamp = time.UnixMilli(int64(1000 * (n + 1)))
		k.Produce(r)
	}
	end := k.Begin("open", kafkatest.Records("t", 1, `{"n": 6}`)...)
	latest, timed := follow(t, k, optionStartup, "latest"), follow(t, k, optionStartTime, "2500")
	end(true)
	k.Send("t", 0, `{"n": 5}`)
	latest.expect("5 6")
	timed.expect("3 4 5 6")
	timed.expectReplay("3 4 5 6")
}

func TestSourceReadsWhatAReadCommittedConsumerDoes(t *testing.T) {
	k := startTopic(t, kafkatest.Config{}, 1)
	f, random, open, seen := follow(t, k), rand.New(rand.NewPCG(1, 2)), map[int]func(bool){}, ""
	for step := range 90 {
		records, producer := kafkatest.Records("t", 0, numbered(10*step, 10*step+random.IntN(9))...), random.IntN(4)
		switch end := open[producer]; {
		case producer == 0:
			k.Produce(records...)
		case end == nil:
			open[producer] = k.Begin(fmt.Sprint(producer), records...)
		default:
			end(random.IntN(2) == 0)
			delete(open, producer)
		}
		if step%7 == 0 || step == 89 {
			more, err := f.resume().read()
			succeed(t, err)
			seen += " " + more
		}
	}
	var want []string
	for _, r := range k.Consume("t") {
		want = append(want, strings.Trim(strings.Fields(string(r.Value))[1], ","))
	}
	if got := strings.Join(strings.Fields(seen), " "); got != strings.Join(want, " ") || len(want) < 50 {
		t.Errorf("got %s\nwant %v", got, want)
	}
	f.expectReplay(strings.Join(want, " "))
}

func TestSourceReadsEveryCompression(t *testing.T) {
	k := startTopic(t, kafkatest.Config{}, 1)
	f := follow(t, k)
	for _, codec := range []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	} {
		produceBatch(t, k, kafkatest.Records("t", 0, numbered(1, 3000)...), kgo.ProducerBatchCompression(codec))
		f.expect(counted(1, 3000))
	}
	if _, err := exec.LookPath("kcat"); err != nil {
		t.Skip("kcat is not installed")
	}
	for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
		kcat := exec.CommandContext(t.Context(), "kcat", "-P", "-b", k.Servers(), "-t", "t", "-X", "compression.codec="+codec)
		kcat.Stdin = strings.NewReader(strings.Join(numbered(1, 500), "\n"))
		succeed(t, kcat.Run())
		f.expect(counted(1, 500))
	}
}

func TestSourceReadsRecordsLargerThanAFetch(t *testing.T) {
	k := startTopic(t, kafkatest.Config{Extra: []kfake.Opt{kfake.BrokerConfigs(map[string]string{"message.max.bytes": "99000000"})}}, 3)
	large := kafkatest.Records("t", 1, `{"n": 2, "padding": "`+strings.Repeat("x", maxFetchBytes+1)+`"}`)
	k.Send("t", 0, `{"n": 1}`)
	produceBatch(t, k, large, kgo.ProducerBatchMaxBytes(2*maxFetchBytes), kgo.ProducerBatchCompression(kgo.NoCompression()))
	k.Send("t", 1, `{"n": 3}`)
	k.Send("t", 2, `{"n": 4}`)
	follow(t, k).expect("1 2 3 4")
}

func TestSourceReadsACompactedTopic(t *testing.T) {
	k := kafkatest.Start(t, kafkatest.Config{})
	succeed(t, k.CreateTopic("t", 1, map[string]string{"cleanup.policy": "compact"}))
	n := 0
	for _, keys := range []string{"abcd", "cd", "ecd", "f"} {
		records := kafkatest.Records("t", 0, numbered(n+1, n+len(keys))...)
		for i, r := range records {
			r.Key, n = []byte{keys[i]}, n+1
		}
		produceBatch(t, k, records)
	}
	k.Compact()
	f := follow(t, k)
	f.source.fetchBytes = 1
	f.expect("1 2 7 8 9 10")
}

func TestSourceOutlastsShortFaults(t *testing.T) {
	k := startTopic(t, kafkatest.Config{Brokers: 3, Durable: true}, 2)
	f := follow(t, k)
	for _, code := range []*kerr.Error{
		kerr.CorruptMessage, kerr.UnknownTopicOrPartition, kerr.LeaderNotAvailable, kerr.NotLeaderForPartition,
		kerr.RequestTimedOut, kerr.ReplicaNotAvailable, kerr.NetworkException, kerr.KafkaStorageError,
		kerr.FencedLeaderEpoch, kerr.UnknownLeaderEpoch, kerr.OffsetNotAvailable, kerr.UnknownTopicID,
		kerr.InconsistentTopicID, kerr.OffsetOutOfRange,
	} {
		k.Send("t", 1, numbered(1, 30)...)
		k.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "t", Err: code, Count: 2})
		if code.Retriable {
			k.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: "t", Err: code, Count: 1})
		}
		k.ShufflePartitionLeaders()
		f.expect(counted(1, 30))
	}
	k.Restart()
	k.Send("t", 0, `{"n": 1}`)
	f.expect("1")
}

func TestSourceReportsAnOutageAndRecovers(t *testing.T) {
	k := startTopic(t, kafkatest.Config{Durable: true}, 1)
	f := follow(t, k).impatient()
	k.Send("t", 0, `{"n": 1}`)
	k.Stop()
	if _, err := f.read(); !pgerr.Is(err, pgerr.ConnectionFailure) {
		t.Errorf("got %v", err)
	}
	k.Restart()
	f.expect("1")

	k.Stop()
	ctx, cancel := context.WithCancel(t.Context())
	f.source.patience = time.Hour
	go cancel()
	if _, err := f.scan(connectors.Scope{Context: ctx}).read(); err == nil {
		t.Error("a pass that was given up went on")
	}
}

func (f *follower) expectLoss(want string) {
	f.t.Helper()
	for range 2 {
		if _, err := f.read(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(pgerr.From(err).Hint, optionLost) {
			f.t.Fatalf("got %v, want %q", err, want)
		}
	}
	f.source.skipsLost = true
	f.resume()
}

func TestSourceLosesOffsetsToRetention(t *testing.T) {
	k := startTopic(t, kafkatest.Config{}, 1)
	k.Send("t", 0, numbered(0, 2)...)
	succeed(t, k.DeleteRecords("t", 0, 1))
	f := follow(t, k)
	f.expect("1 2")
	k.Send("t", 0, numbered(3, 9)...)
	succeed(t, k.DeleteRecords("t", 0, 7))
	f.expectReplay("")
	const loss = "Kafka deleted offsets 3 to 6 of t/0 before they were read: 4 lost"
	f.expectLoss(loss)
	f.expect("(t/0@3: " + loss + ") 7 8 9")
	f.expectReplay("7 8 9")
}

func TestSourceNoticesARecreatedTopic(t *testing.T) {
	k := startTopic(t, kafkatest.Config{}, 2)
	k.Send("t", 0, numbered(1, 2)...)
	f := follow(t, k, optionStartup, "latest")
	k.Send("t", 0, `{"n": 3}`)
	f.expect("3")
	succeed(t, k.DeleteTopic("t"))
	k.Topic("t", 1)
	k.Send("t", 0, numbered(11, 15)...)
	f.expectReplay("")
	const loss = `Kafka topic "t" was deleted and created again, with any records that had not been read`
	f.expectLoss(loss)
	f.expect("(t/0@3: " + loss + ") " + counted(11, 15))
	f.expectReplay(counted(11, 15))
}

func TestSourceMirrorsOffsets(t *testing.T) {
	k := startTopic(t, kafkatest.Config{Brokers: 3}, 2)
	k.Send("t", 1, numbered(1, 3)...)
	f := follow(t, k)
	f.expect("1 2 3")
	succeed(t, f.source.Mirror(t.Context(), f.offsets))
	offsets, err := k.Admin().FetchOffsets(t.Context(), "millrace-s")
	if err != nil || len(offsets["t"]) != 2 || offsets["t"][1].At != 3 {
		t.Errorf("got %v, %v", offsets, err)
	}
}

func TestSourceChecksTheRightToRead(t *testing.T) {
	k := startTopic(t, kafkatest.Config{SASL: "PLAIN", Extra: []kfake.Opt{kfake.EnableACLs(), kfake.User("PLAIN", "onlooker", kafkatest.Password,
		kfake.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: "t", Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: kmsg.ACLOperationDescribe, Allow: true})}}, 1)
	if err := follow(t, k, optionUsername, "onlooker").source.Check(); !pgerr.Is(err, pgerr.InsufficientPrivilege) {
		t.Errorf("got %v", err)
	}
}

func TestSourceReadsAroundALeaderlessPartition(t *testing.T) {
	for _, keys := range [][]kmsg.Key{{kmsg.ListOffsets, kmsg.Fetch}, {kmsg.Fetch}} {
		k := startTopic(t, kafkatest.Config{Brokers: 2}, 3)
		f := follow(t, k).impatient()
		k.Send("t", 0, numbered(1, 9)...)
		succeed(t, k.DeleteRecords("t", 0, 4))
		fault := k.Fault(kfake.Fault{Keys: keys, Topic: "t", Partitions: []int32{0}, Err: kerr.LeaderNotAvailable, Count: -1})
		for range 2 {
			k.Send("t", 1, numbered(10, 40)...)
			k.Send("t", 2, numbered(41, 50)...)
			if got, err := f.read(); got != counted(10, 50) || !retriable(err) {
				t.Fatalf("got %q, %v", got, err)
			}
			if f.scanner.Status("0").Outlook != connectors.Obscured {
				t.Error("the partition that was not read may count as idle")
			}
		}
		fault.Remove()
		f.expect(counted(5, 9))
	}
}

func TestMirrorKeepsItsConnections(t *testing.T) {
	k := startTopic(t, kafkatest.Config{}, 1)
	f := follow(t, k)
	k.Send("t", 0, `{"n": 1}`)
	f.expect("1")
	ctx, cancel := context.WithCancel(t.Context())
	succeed(t, f.source.Mirror(ctx, f.offsets))
	first := f.source.mirror
	if succeed(t, f.source.Mirror(ctx, f.offsets)); f.source.mirror != first {
		t.Error("it connected again")
	}
	cancel()
	<-first.open.Done()
}
