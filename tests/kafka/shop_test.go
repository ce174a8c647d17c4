package kafka

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
)

const (
	partitions = 3
	regions    = 12
	isoTime    = "2006-01-02T15:04:05.999"
)

// shop writes orders and payments in transactions, and knows what the committed ones should lead to.
type shop struct {
	cluster *kafkatest.Cluster
	random  *rand.Rand
	now     time.Time
	lastID  int
	// abort ends a transaction that has been left open.
	abort func()

	joined []string
	sums   map[window]sum
}

type window struct {
	start  time.Time
	region int
}

type sum struct{ n, amount int }

func newShop(cluster *kafkatest.Cluster, random *rand.Rand) *shop {
	cluster.Topic("orders", partitions)
	cluster.Topic("payments", partitions)
	return &shop{
		cluster: cluster, random: random, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), abort: func() {},
		sums: map[window]sum{},
	}
}

// trade commits some orders and their payments. Now and then it first opens a transaction that the next call aborts,
// whose records would join, and would make all later ones late.
func (s *shop) trade() {
	s.abort()
	s.abort = func() {}
	if s.random.IntN(3) == 0 {
		payment := s.record("payments", s.lastID+1, "amount", 1, s.now.Add(time.Second))
		end := s.cluster.Begin("aborting", append(s.everywhere(s.now.Add(time.Hour)), payment)...)
		s.abort = func() { end(false) }
	}
	var records []*kgo.Record
	for range 20 + s.random.IntN(100) {
		s.lastID, s.now = s.lastID+1, s.now.Add(time.Duration(s.random.IntN(40))*time.Millisecond)
		region, amount := s.random.IntN(regions), s.random.IntN(1000)
		records = append(records, s.record("orders", s.lastID, "region", region, s.now))
		if s.random.IntN(10) == 0 {
			continue
		}
		paidAt := s.now.Add(time.Duration(s.random.IntN(900)) * time.Millisecond)
		records = append(records, s.record("payments", s.lastID, "amount", amount, paidAt))
		s.joined = append(s.joined, fmt.Sprintf(`{"id":%d,"amount":%d}`, s.lastID, amount))
		w := window{s.now.Truncate(time.Second), region}
		s.sums[w] = sum{s.sums[w].n + 1, s.sums[w].amount + amount}
	}
	s.cluster.Begin("committing", records...)(true)
}

// close moves every partition's watermark past the last window.
func (s *shop) close() {
	s.abort()
	s.cluster.Produce(s.everywhere(s.now.Add(time.Minute))...)
}

// everywhere returns a record that joins nothing for each partition of each topic.
func (s *shop) everywhere(at time.Time) (records []*kgo.Record) {
	for partition := range int32(partitions) {
		order, payment := s.record("orders", -1, "region", 0, at), s.record("payments", -2, "amount", 0, at)
		order.Partition, payment.Partition = partition, partition
		records = append(records, order, payment)
	}
	return records
}

func (s *shop) record(topic string, id int, field string, value int, at time.Time) *kgo.Record {
	return &kgo.Record{
		Topic: topic, Partition: s.random.Int32N(partitions),
		Value: fmt.Appendf(nil, `{"id":%d,%q:%d,"at":%q}`, id, field, value, at.Format(isoTime)),
	}
}

func (s *shop) windows() (values []string) {
	for w, sum := range s.sums {
		values = append(values, fmt.Sprintf(`{"window_start":%q,"region":%d,"n":%d,"amount":%d}`,
			w.start.Format(isoTime), w.region, sum.n, sum.amount))
	}
	return values
}
