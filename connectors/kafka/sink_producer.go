package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// marker is what a sink commits as the offset of its consumer group in partition 0. The offset is the epoch, and its
// metadata has the rest. The zero marker stands for none.
type marker struct {
	position
	instance string
}

const markerMetadata = "rows=%d instance=%s"

// role is a kind of coordinator, numbered as in the protocol.
type role int8

const groupCoordinator, transactionCoordinator role = 0, 1

// producer is one epoch of a transactional id: it talks to the coordinators, and its writer to the partitions' leaders.
// It is not used again after an error.
type producer struct {
	to           *destination
	writer       *topicWriter
	id           int64
	epoch        int16
	coordinators map[role]int32
}

func newProducer(to *destination) *producer {
	p := &producer{to: to, id: -1, epoch: -1, coordinators: map[role]int32{}}
	p.writer = &topicWriter{producer: p}
	return p
}

// start fences every earlier producer with the transactional id, and waits until its transaction has ended.
func (p *producer) start() error {
	err := coordinate(p, transactionCoordinator, p.initRequest(), func(r *kmsg.InitProducerIDResponse) int16 {
		p.id, p.epoch = r.ProducerID, r.ProducerEpoch
		return r.ErrorCode
	})
	if errors.Is(err, kafkago.InvalidTransactionTimeout) {
		return badOption(optionTransactionTimeout, "is more than the brokers allow",
			"Lower it, or raise their transaction.max.timeout.ms.")
	}
	return err
}

func (p *producer) initRequest() kmsg.Request {
	return &kmsg.InitProducerIDRequest{
		TransactionalID: &p.to.id, TransactionTimeoutMillis: int32(p.to.timeout.Milliseconds()),
		ProducerID: p.id, ProducerEpoch: p.epoch,
	}
}

// abandon tries to abort the transaction, which otherwise holds up consumers until it times out. It asks for the
// producer's next epoch, because a batch that arrived after a plain abort would begin a transaction that never ends.
// It does so even for a sink that is being stopped, but a broker that does not answer at once must not delay that.
func (p *producer) abandon() {
	patience := p.to.abortTimeout
	if p.to.ctx.Err() != nil {
		patience /= 5
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request := negotiated(p.initRequest(), p.coordinators[transactionCoordinator])
	_, _ = ask[*kmsg.InitProducerIDResponse](ctx, p.to.cluster, request) // if it fails, the next producer does it
}

// enlist adds partitions to the transaction, which begins with the first.
func (p *producer) enlist(partitions []int32) error {
	const notAttempted = 55 // because of another partition's error
	request := &kmsg.AddPartitionsToTxnRequest{
		TransactionalID: p.to.id, ProducerID: p.id, ProducerEpoch: p.epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: p.to.topic, Partitions: partitions}},
	}
	return coordinate(p, transactionCoordinator, request, func(r *kmsg.AddPartitionsToTxnResponse) (code int16) {
		for _, topic := range r.Topics {
			for _, partition := range topic.Partitions {
				if code == 0 || code == notAttempted && partition.ErrorCode != 0 {
					code = partition.ErrorCode
				}
			}
		}
		return code
	})
}

// commit adds the marker to the transaction, and ends it.
func (p *producer) commit(m marker) error {
	id := p.to.id
	add := &kmsg.AddOffsetsToTxnRequest{TransactionalID: id, ProducerID: p.id, ProducerEpoch: p.epoch, Group: id}
	err := coordinate(p, transactionCoordinator, add, func(r *kmsg.AddOffsetsToTxnResponse) int16 { return r.ErrorCode })
	if err != nil {
		return err
	}
	if err := p.writeMarker(m); err != nil {
		return err
	}
	end := &kmsg.EndTxnRequest{TransactionalID: id, ProducerID: p.id, ProducerEpoch: p.epoch, Commit: true}
	return coordinate(p, transactionCoordinator, end, func(r *kmsg.EndTxnResponse) int16 { return r.ErrorCode })
}

func (p *producer) writeMarker(m marker) error {
	offset := kmsg.TxnOffsetCommitRequestTopicPartition{
		Offset: int64(m.epoch), LeaderEpoch: -1, Metadata: new(fmt.Sprintf(markerMetadata, m.rows, m.instance)),
	}
	request := &kmsg.TxnOffsetCommitRequest{
		TransactionalID: p.to.id, Group: p.to.id, ProducerID: p.id, ProducerEpoch: p.epoch, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{
			{Topic: p.to.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{offset}},
		},
	}
	return coordinate(p, groupCoordinator, request, func(r *kmsg.TxnOffsetCommitResponse) int16 {
		if len(r.Topics) != 1 || len(r.Topics[0].Partitions) != 1 {
			return int16(kafkago.Unknown)
		}
		return r.Topics[0].Partitions[0].ErrorCode
	})
}

// readMarker returns the committed marker. A stable one is read only once no transaction could still change it.
func (p *producer) readMarker(stable bool) (m marker, _ error) {
	const firstWithStable = 7 // Kafka 2.5
	request := &kmsg.OffsetFetchRequest{
		Version: firstWithStable, Group: p.to.id, RequireStable: stable,
		Topics: []kmsg.OffsetFetchRequestTopic{{Topic: p.to.topic, Partitions: []int32{0}}},
	}
	found := kmsg.OffsetFetchResponseTopicPartition{Offset: -1}
	err := coordinate(p, groupCoordinator, request, func(r *kmsg.OffsetFetchResponse) int16 {
		if r.ErrorCode != 0 || len(r.Topics) != 1 || len(r.Topics[0].Partitions) != 1 {
			return r.ErrorCode
		}
		found = r.Topics[0].Partitions[0]
		return found.ErrorCode
	})
	switch {
	case errors.Is(err, kafkago.GroupIdNotFound):
		return m, nil
	case err != nil || found.Offset < 0:
		return m, err
	case found.Metadata != nil:
		m.epoch = uint64(found.Offset)
		if _, err := fmt.Sscanf(*found.Metadata, markerMetadata, &m.rows, &m.instance); err == nil {
			return m, nil
		}
	}
	return m, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "the offset of consumer group %q is not the sink's", p.to.id).
		Hintf("The sink keeps its position there, and nothing else may use the group. Delete the group.")
}

// coordinate sends a request to a coordinator, and fails with the code that read finds in the response. It asks again
// only if the coordinator is busy, as it is for a moment after each transaction. A request that got no answer is never
// repeated, for its first copy could arrive during the next transaction.
func coordinate[R kmsg.Response](p *producer, r role, body kmsg.Request, read func(R) int16) error {
	coordinator, err := p.coordinator(r)
	if err != nil {
		return err
	}
	request := &rawRequest{body: body, broker: coordinator, negotiated: body.GetVersion() == 0}
	deadline := time.Now().Add(sendPatience)
	for backoff := time.Millisecond; ; backoff = min(2*backoff, maxBackoff) {
		response, err := ask[R](p.to.ctx, p.to.cluster, request)
		if err != nil {
			return err
		}
		code := kafkago.Error(read(response))
		busy := code == kafkago.ConcurrentTransactions || code == kafkago.UnstableOffsetCommit ||
			code == kafkago.GroupLoadInProgress
		if !busy || time.Now().After(deadline) || !pause(p.to.ctx, backoff) {
			return p.to.cluster.refusal(int16(code))
		}
	}
}

func (p *producer) coordinator(r role) (int32, error) {
	if broker, known := p.coordinators[r]; known {
		return broker, nil
	}
	request := negotiated(&kmsg.FindCoordinatorRequest{CoordinatorKey: p.to.id, CoordinatorType: int8(r)}, anyBroker)
	response, err := ask[*kmsg.FindCoordinatorResponse](p.to.ctx, p.to.cluster, request)
	if err != nil {
		return 0, err
	}
	if response.ErrorCode != 0 {
		return 0, p.to.cluster.refusal(response.ErrorCode)
	}
	p.coordinators[r] = response.NodeID
	return response.NodeID, nil
}
