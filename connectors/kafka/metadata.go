package kafka

import (
	"context"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// topicID tells a topic from an earlier one of the same name. It is zero before Kafka 2.8.
type topicID [16]byte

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
	// The first can decline to create a topic, and came with transactions. The last has topic ids.
	const oldest, newest = 4, 12
	offer, err := c.roundTrip(ctx, new(apiversions.Request))
	if err != nil {
		return nil, err
	}
	request := &kmsg.MetadataRequest{Topics: append([]kmsg.MetadataRequestTopic{}, topics...)}
	for _, api := range offer.(*apiversions.Response).ApiKeys {
		if api.ApiKey == request.Key() {
			request.Version = min(api.MaxVersion, newest)
		}
	}
	if request.Version < oldest {
		return nil, pgerr.Unsupported("Kafka before version 0.11")
	}
	return ask[*kmsg.MetadataResponse](ctx, c, &rawRequest{body: request, broker: anyBroker})
}
