package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestSinkRidesOutFaults(t *testing.T) {
	c := clusterWithOut(t, 1)
	s := makeSink(t, c, "plain", nil).open(nil)
	var want []string
	deliver := func() {
		t.Helper()
		want = append(want, fmt.Sprint("k,", len(want)))
		s.write(uint64(len(want)), fmt.Sprint("+k=", len(want)-1))
		s.commit()
	}
	coordinator := []*kerr.Error{
		kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress, kerr.RequestTimedOut,
		kerr.ConcurrentTransactions, kerr.ProducerFenced, kerr.InvalidProducerIDMapping, kerr.InvalidTxnState,
	}
	for key, errs := range map[kmsg.Key][]*kerr.Error{
		kmsg.AddPartitionsToTxn: coordinator, kmsg.AddOffsetsToTxn: coordinator, kmsg.TxnOffsetCommit: coordinator,
		kmsg.EndTxn: coordinator,
		kmsg.Produce: {
			kerr.NotLeaderForPartition, kerr.LeaderNotAvailable, kerr.NotEnoughReplicas, kerr.NotEnoughReplicasAfterAppend,
			kerr.RequestTimedOut, kerr.KafkaStorageError, kerr.CorruptMessage, kerr.UnknownTopicOrPartition,
			kerr.OutOfOrderSequenceNumber, kerr.UnknownProducerID, kerr.InvalidProducerEpoch, kerr.TransactionAbortable,
		},
	} {
		for _, err := range errs {
			fault := c.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: err})
			if deliver(); fault.Hits() != 1 {
				t.Errorf("%s never met %v", key.Name(), err)
			}
		}
		c.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, errors.New("hang up"), true })
		deliver()
		c.ShufflePartitionLeaders()
		c.RehashCoordinators()
		deliver()
	}
	expectOut(t, c, strings.Join(want, " "))
}

// The broker does what it is asked, but the answer is lost.
func TestSinkResolvesUnknownOutcomes(t *testing.T) {
	for _, key := range []kmsg.Key{kmsg.Produce, kmsg.TxnOffsetCommit, kmsg.EndTxn} {
		var network kafkatest.Lossy
		c := kafkatest.Start(t, kafkatest.Config{Extra: []kfake.Opt{network.Option()}})
		c.Topic("out", 1)
		s := makeSink(t, c, "plain", nil).open(nil)
		c.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			c.DropControl()
			network.LoseNextAnswer()
			return nil, nil, false
		})
		s.write(1, "+a=1")
		s.commit()
		s.write(2, "+b=2")
		s.commit()
		expectOut(t, c, "a,1 b,2")
	}
}

func TestSinkFencesAnOlderInstance(t *testing.T) {
	c := clusterWithOut(t, 1)
	older := makeSink(t, c, "plain", nil).open(nil)
	older.write(1, "+a=1")
	state := older.commit()
	newer := makeSink(t, c, "plain", nil).open(state)
	newer.write(2, "+b=2")
	newer.commit()
	older.write(3, "+zombie=3")
	if _, err := older.Commit(); !pgerr.Is(err, pgerr.ObjectInUse) {
		t.Errorf("at Commit: %v", err)
	}
	older.must(older.Close())
	if err := older.Open(t.Context(), state); !pgerr.Is(err, pgerr.ObjectInUse) {
		t.Errorf("at Open: %v", err)
	}
	undisturbed := newer.destination.producer
	newer.write(3, "+c=3")
	if newer.commit(); newer.destination.producer != undisturbed {
		t.Error("the older instance fenced the newer")
	}
	expectOut(t, c, "a,1 b,2 c,3")
}

func TestSinkReportsATimeout(t *testing.T) {
	t.Parallel()
	c := clusterWithOut(t, 1)
	s := makeSink(t, c, "plain", map[string]string{optionTransactionTimeout: "50"}).open(nil)
	c.ControlKey(kmsg.AddOffsetsToTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.DropControl()
		c.SleepControl(func() { time.Sleep(500 * time.Millisecond) })
		return nil, nil, false
	})
	s.write(1, "+a=1")
	if _, err := s.Commit(); err == nil || !strings.Contains(err.Error(), "outlasted its timeout") {
		t.Errorf("got %v", err)
	}
	expectOut(t, c, "")
}

// The broker never answers, so only the context can end the commit. The transaction must not be left open.
func TestSinkStopsWithItsContext(t *testing.T) {
	for _, key := range []kmsg.Key{kmsg.Produce, kmsg.AddOffsetsToTxn} {
		c := clusterWithOut(t, 1)
		s := makeSink(t, c, "plain", nil)
		ctx, cancel := context.WithCancel(t.Context())
		s.must(s.Open(ctx, nil))
		c.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			cancel()
			return nil, nil, true
		})
		s.write(1, "+a=1")
		if _, err := s.Commit(); !errors.Is(err, context.Canceled) {
			t.Errorf("at %s: %v", key.Name(), err)
		}
		c.Send("out", 0, "later")
		expectOut(t, c, "later")
	}
}
