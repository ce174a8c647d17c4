package kafka

import (
	"cmp"
	"context"
	"math"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/internal/fault"
)

// topicID tells a topic from an earlier one of the same name. It is zero before Kafka 2.8.
type topicID [16]byte

// differs reports whether two ids are known to be those of different topics.
func (id topicID) differs(other topicID) bool {
	return id != other && id != topicID{} && other != topicID{}
}

// layout is a topic as the cluster has it now.
type layout struct {
	id topicID
	// leaders has each partition's broker, or a negative number while it has none.
	leaders []int32
}

// layout asks about a topic, and never creates it.
func (c *cluster) layout(ctx context.Context, topic string) (layout, error) {
	response, err := c.metadata(ctx, kmsg.MetadataRequestTopic{Topic: &topic})
	if err != nil {
		return layout{}, err
	}
	if len(response.Topics) != 1 {
		return layout{}, c.explain(kafkago.UnknownTopicOrPartition)
	}
	t := &response.Topics[0]
	if t.ErrorCode != 0 {
		return layout{}, c.refusal(t.ErrorCode)
	}
	l := layout{id: t.TopicID, leaders: make([]int32, len(t.Partitions))}
	for _, p := range t.Partitions {
		if p.Partition < 0 || int(p.Partition) >= len(l.leaders) {
			return layout{}, c.explain(kafkago.LeaderNotAvailable)
		}
		l.leaders[p.Partition] = p.Leader
	}
	if len(l.leaders) == 0 {
		return layout{}, c.explain(kafkago.LeaderNotAvailable)
	}
	return l, nil
}

func (c *cluster) metadata(ctx context.Context, topics ...kmsg.MetadataRequestTopic) (*kmsg.MetadataResponse, error) {
	request := &kmsg.MetadataRequest{Topics: append([]kmsg.MetadataRequestTopic{}, topics...)} // nil would mean all
	return ask[*kmsg.MetadataResponse](ctx, c, &rawRequest{body: request, broker: anyBroker, oldest: 4, newest: 12})
}

// These times stand for a partition's first offset and its last stable one, before which no transaction is open.
const (
	earliestTime = -2
	latestTime   = -1
)

const readCommitted = 1

// unanswered stands for the offset of a partition whose leader gave none.
const unanswered = math.MinInt64

// offsetsAt returns each partition's first offset at or after a time in milliseconds, or -1 where there is none. With
// an error, it still returns those that were answered.
func (c *cluster) offsetsAt(ctx context.Context, topic string, l layout, millis int64) ([]int64, error) {
	asked := map[int32][]kmsg.ListOffsetsRequestTopicPartition{}
	for partition, leader := range l.leaders {
		asked[leader] = append(asked[leader],
			kmsg.ListOffsetsRequestTopicPartition{Partition: int32(partition), CurrentLeaderEpoch: -1, Timestamp: millis})
	}
	offsets := slices.Repeat([]int64{unanswered}, len(l.leaders))
	var requests errgroup.Group
	for leader, partitions := range asked {
		requests.Go(func() (err error) {
			defer fault.Contain("listing offsets", &err)
			return c.listOffsets(ctx, leader, kmsg.ListOffsetsRequestTopic{Topic: topic, Partitions: partitions}, offsets)
		})
	}
	return offsets, requests.Wait()
}

func (c *cluster) listOffsets(ctx context.Context, leader int32, asked kmsg.ListOffsetsRequestTopic, to []int64) error {
	if leader < 0 {
		return c.explain(kafkago.LeaderNotAvailable)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = readCommitted, []kmsg.ListOffsetsRequestTopic{asked}
	raw := &rawRequest{body: request, broker: leader, oldest: 2, newest: 7}
	response, err := ask[*kmsg.ListOffsetsResponse](ctx, c, raw)
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != len(asked.Partitions) {
		return c.explain(kafkago.LeaderNotAvailable)
	}
	for _, p := range response.Topics[0].Partitions {
		if p.ErrorCode == 0 && p.Partition >= 0 && int(p.Partition) < len(to) {
			to[p.Partition] = p.Offset
		}
		err = cmp.Or(err, c.refusal(p.ErrorCode))
	}
	return err
}
