package kafka

import (
	"cmp"
	"context"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxFetchBytes bounds a response, except that a broker always sends its first batch whole, however large.
const maxFetchBytes = 16<<20 - headroom

// headroom is for the headers of a full response, which would otherwise need a buffer of twice the size.
const headroom = 16 << 10

// fetch is a request for committed records, to the leader of some partitions.
type fetch struct {
	topic  string
	id     topicID
	leader int32
	// maxBytes is for each partition, and wait is how long the broker may take to find any.
	maxBytes int
	wait     time.Duration
}

// fetched is the answer for one partition.
type fetched struct {
	batches *batches
	err     error
}

// send returns an answer for each load.
func (f fetch) send(ctx context.Context, c *cluster, loads []*load) []fetched {
	var memory *buffer
	request := &rawRequest{body: f.request(loads), broker: f.leader, oldest: 4, newest: 12}
	if f.id != (topicID{}) {
		request.newest = 13 // which names the topic by its id, and so cannot read a successor
	}
	request.allocate = func(size int) []byte {
		memory = newBuffer(size)
		return memory.data[:size]
	}
	response, err := ask[*kmsg.FetchResponse](ctx, c, request)
	found := map[int32]*kmsg.FetchResponseTopicPartition{}
	if err == nil {
		defer memory.release()
		err = c.refusal(response.ErrorCode)
		for _, t := range response.Topics {
			for i := range t.Partitions {
				found[t.Partitions[i].Partition] = &t.Partitions[i]
			}
		}
	}
	answers := make([]fetched, len(loads))
	for i, l := range loads {
		switch p := found[l.partition]; {
		case err != nil:
			answers[i].err = err
		case p == nil: // a broker that enforces a quota answers for no partition
			answers[i].err = c.explain(kafkago.ThrottlingQuotaExceeded)
		case p.ErrorCode != 0:
			answers[i].err = c.refusal(p.ErrorCode)
		default:
			answers[i].batches = newBatches(p, memory)
		}
	}
	if err == nil {
		obeyThrottle(ctx, response)
	}
	return answers
}

func (f fetch) request(loads []*load) *kmsg.FetchRequest {
	topic := kmsg.FetchRequestTopic{Topic: f.topic, TopicID: f.id}
	for _, l := range loads {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = l.partition, l.from, int32(f.maxBytes)
		topic.Partitions = append(topic.Partitions, p)
	}
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.Topics = readCommitted, []kmsg.FetchRequestTopic{topic}
	request.MinBytes, request.MaxBytes, request.MaxWaitMillis = 1, maxFetchBytes, int32(f.wait.Milliseconds())
	return request
}

func obeyThrottle(ctx context.Context, response *kmsg.FetchResponse) {
	if millis, byClient := response.Throttle(); byClient && millis > 0 {
		pause(ctx, min(time.Duration(millis)*time.Millisecond, requestTimeout))
	}
}

func newBatches(p *kmsg.FetchResponseTopicPartition, memory *buffer) *batches {
	slices.SortFunc(p.AbortedTransactions, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	return &batches{
		buffer: memory.hold(), data: p.RecordBatches, aborted: p.AbortedTransactions, aborting: map[int64]bool{},
	}
}
