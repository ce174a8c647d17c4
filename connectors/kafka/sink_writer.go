package kafka

import (
	"cmp"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// roundBytes of messages are sent while the next are encoded.
	roundBytes = 4 << 20
	// maxMessage is the most that brokers take in a request by default. They answer more by hanging up.
	maxMessage = 100<<20 - 2*roundBytes
	// leadersLifetime bounds how long added partitions go unused.
	leadersLifetime = 10 * time.Second
)

// topicWriter sends a producer's messages to the partitions, in rounds. Within a round, all leaders are written at
// once, and each partition has one batch in flight, so a retry cannot reorder anything.
type topicWriter struct {
	producer *producer
	// leaders may cover more partitions than lanes, which change only between transactions.
	leaders   []int32
	refreshed time.Time
	lanes     []*lane
	// numbers lists the lanes, as the partitioner wants them.
	numbers []int
	// turn is the lane of the last message without a key.
	turn int
	// filled counts the bytes of the next round, and round is the one in flight.
	filled int
	round  *errgroup.Group
}

func (w *topicWriter) refresh() error {
	to := w.producer.to
	layout, err := to.cluster.layout(to.ctx, to.topic)
	if err != nil {
		return err
	}
	if len(layout.leaders) < len(w.lanes) { // the topic has been made anew, or the broker is behind
		return to.cluster.explain(kafkago.UnknownProducerId)
	}
	w.leaders, w.refreshed = layout.leaders, time.Now()
	return nil
}

// send returns once the leaders have stored all the messages that write adds, in a transaction that it leaves open.
func (w *topicWriter) send(write func(*topicWriter) error) error {
	if time.Since(w.refreshed) > leadersLifetime {
		if err := w.refresh(); err != nil {
			return err
		}
	}
	for n := len(w.lanes); n < len(w.leaders); n++ {
		w.lanes, w.numbers = append(w.lanes, &lane{partition: int32(n), limit: batchBytes}), append(w.numbers, n)
	}
	w.round = new(errgroup.Group)
	err := write(w)
	if err == nil {
		err = w.nextRound()
	}
	err = cmp.Or(err, w.round.Wait())
	for _, l := range w.lanes {
		l.endTransaction()
	}
	return err
}

// add copies a message into the next round.
func (w *topicWriter) add(m format.Message) error {
	size := len(m.Key) + len(m.Value)
	if size > maxMessage {
		return w.tooLarge(size)
	}
	if m.Key == nil {
		w.turn = (w.turn + 1) % len(w.lanes)
		w.lanes[w.turn].filling.add(m)
	} else {
		w.lanes[kafkago.Murmur2Balancer{}.Balance(kafkago.Message{Key: m.Key}, w.numbers...)].filling.add(m)
	}
	if w.filled += size + recordOverhead; w.filled < roundBytes {
		return nil
	}
	return w.nextRound()
}

// nextRound waits for the round in flight, and starts another.
func (w *topicWriter) nextRound() error {
	if err := w.round.Wait(); err != nil {
		return err
	}
	var busy []*lane
	var newcomers []int32
	for _, l := range w.lanes {
		if !l.nextRound() {
			continue
		}
		if busy = append(busy, l); !l.enlisted {
			l.enlisted, newcomers = true, append(newcomers, l.partition)
		}
	}
	w.filled = 0
	w.round.Go(func() (err error) {
		defer fault.Contain("a sink", &err)
		if len(newcomers) > 0 {
			if err := w.producer.enlist(newcomers); err != nil {
				return err
			}
		}
		return w.drain(busy)
	})
	return nil
}

// drain sends the lanes' rounds. A batch that is sent again is the same, so a leader that has it already drops it.
func (w *topicWriter) drain(lanes []*lane) error {
	for len(lanes) > 0 {
		stale := false
		err := w.producer.to.cluster.retry(w.producer.to.ctx, sendPatience, func() error {
			if stale {
				if err := w.refresh(); err != nil {
					return err
				}
			}
			stale = true
			err := w.produceAll(lanes)
			lanes = slices.DeleteFunc(lanes, (*lane).drained)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// produceAll sends the next batch of each lane.
func (w *topicWriter) produceAll(lanes []*lane) error {
	byLeader := map[int32][]*lane{}
	for _, l := range lanes {
		byLeader[w.leaders[l.partition]] = append(byLeader[w.leaders[l.partition]], l)
	}
	var requests errgroup.Group
	for leader, led := range byLeader {
		requests.Go(func() error { return w.produce(leader, led) })
	}
	return requests.Wait()
}

func (w *topicWriter) produce(leader int32, lanes []*lane) (err error) {
	defer fault.Contain("a sink", &err)
	const allReplicas = -1
	to := w.producer.to
	if leader < 0 {
		return to.cluster.explain(kafkago.LeaderNotAvailable)
	}
	topic := kmsg.ProduceRequestTopic{Topic: to.topic}
	for _, l := range lanes {
		records, err := l.nextBatch(w.producer)
		if err != nil {
			return err
		}
		topic.Partitions = append(topic.Partitions,
			kmsg.ProduceRequestTopicPartition{Partition: l.partition, Records: records})
	}
	response, err := ask[*kmsg.ProduceResponse](to.ctx, to.cluster, negotiated(&kmsg.ProduceRequest{
		TransactionID: &to.id, Acks: allReplicas, TimeoutMillis: int32(requestTimeout.Milliseconds() / 2),
		Topics: []kmsg.ProduceRequestTopic{topic},
	}, leader))
	if err != nil {
		return err
	}
	codes := map[int32]int16{}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			codes[p.Partition] = p.ErrorCode
		}
	}
	for _, l := range lanes {
		code, answered := codes[l.partition]
		if !answered {
			code = int16(kafkago.NetworkException)
		}
		err = cmp.Or(err, w.settle(l, kafkago.Error(code)))
	}
	return err
}

// settle acts on a leader's answer to a lane's batch.
func (w *topicWriter) settle(l *lane, code kafkago.Error) error {
	to := w.producer.to
	switch code {
	case 0, kafkago.DuplicateSequenceNumber:
		l.acknowledge()
		return nil
	case kafkago.MessageSizeTooLarge, kafkago.RecordListTooLarge:
		if l.count == 1 {
			return w.tooLarge(len(l.sending.at(l.sent)))
		}
		l.halve()
		return nil
	case kafkago.InvalidRecord:
		return pgerr.New(pgerr.DataException, "Kafka topic %q refused a message as invalid", to.topic).
			Hintf("A compacted topic takes only messages with a key: give the option primary_key.")
	}
	return to.cluster.explain(code)
}

func (w *topicWriter) tooLarge(size int) error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "a message of %d bytes is too large for Kafka topic %q",
		size, w.producer.to.topic).Hintf("Raise the topic's max.message.bytes, or set %s.", optionCodec)
}

// endsAtZero reports whether the next offset of every partition is 0.
func (w *topicWriter) endsAtZero() (bool, error) {
	const latest = -1
	to := w.producer.to
	for partition, leader := range w.leaders {
		asked := kmsg.NewListOffsetsRequestTopicPartition()
		asked.Partition, asked.Timestamp = int32(partition), latest
		request := kmsg.NewPtrListOffsetsRequest()
		request.Topics = []kmsg.ListOffsetsRequestTopic{
			{Topic: to.topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}},
		}
		response, err := ask[*kmsg.ListOffsetsResponse](to.ctx, to.cluster, negotiated(request, leader))
		if err != nil || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
			return false, err
		}
		if p := response.Topics[0].Partitions[0]; p.ErrorCode != 0 || p.Offset != 0 {
			return false, to.cluster.refusal(p.ErrorCode)
		}
	}
	return true, nil
}
