package kafka

import (
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-db/millrace/connectors/kafka/kafkatest"
)

var (
	// transactionSteps are the requests that make up a transaction.
	transactionSteps = []kmsg.Key{
		kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit, kmsg.EndTxn,
	}
	serverRequests    = append([]kmsg.Key{kmsg.Fetch, kmsg.InitProducerID, kmsg.OffsetFetch}, transactionSteps...)
	coordinatorErrors = []*kerr.Error{kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress}
	leaderErrors      = []*kerr.Error{
		kerr.NotLeaderForPartition, kerr.LeaderNotAvailable, kerr.KafkaStorageError, kerr.RequestTimedOut,
	}
)

// brokers is a cluster that fails the server's requests.
type brokers struct {
	*kafkatest.Cluster
	random  *rand.Rand
	network kafkatest.Lossy
	faults  []*kfake.FaultHandle
	commits atomic.Int64

	mu sync.Mutex
	// traps holds what to do at the server's next request of each kind. An error drops its connection.
	traps map[kmsg.Key][]func() error
}

func startBrokers(t *testing.T, random *rand.Rand) *brokers {
	b := &brokers{random: random, traps: map[kmsg.Key][]func() error{}}
	b.Cluster = kafkatest.Start(t, kafkatest.Config{Brokers: 3, Extra: []kfake.Opt{b.network.Option()}})
	b.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		err := b.spring(request)
		return nil, err, err != nil
	})
	return b
}

func (b *brokers) spring(request kmsg.Request) error {
	if !isFromServer(request) {
		return nil
	}
	key := kmsg.Key(request.Key())
	if key == kmsg.EndTxn {
		b.commits.Add(1)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var err error
	for _, trap := range b.traps[key] {
		err = errors.Join(err, trap())
	}
	delete(b.traps, key)
	return err
}

// isFromServer tells the server's requests from those of the shop, which only writes.
func isFromServer(request kmsg.Request) bool {
	var id *string
	switch r := request.(type) {
	case *kmsg.InitProducerIDRequest:
		id = r.TransactionalID
	case *kmsg.AddPartitionsToTxnRequest:
		id = &r.TransactionalID
	case *kmsg.ProduceRequest:
		id = r.TransactionID
	case *kmsg.EndTxnRequest:
		id = &r.TransactionalID
	default:
		return true
	}
	return id != nil && strings.HasPrefix(*id, "millrace")
}

func (b *brokers) trap(among []kmsg.Key, action func() error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := pick(b.random, among)
	b.traps[key] = append(b.traps[key], action)
}

// misbehave prepares a retriable error, and one more fault.
func (b *brokers) misbehave() {
	key, errs := pick(b.random, serverRequests), coordinatorErrors
	if key == kmsg.Fetch || key == kmsg.Produce {
		errs = leaderErrors
	}
	b.faults = append(b.faults, b.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: pick(b.random, errs), When: isFromServer}))
	switch b.random.IntN(4) {
	case 0:
		b.trap(serverRequests, func() error { return errors.New("the connection drops") })
	case 1:
		b.trap(serverRequests, func() error { b.network.LoseNextAnswer(); return nil })
	case 2:
		b.ShufflePartitionLeaders()
	case 3:
		b.RehashCoordinators()
	}
}

// behave withdraws the faults that have not struck.
func (b *brokers) behave() {
	for _, fault := range b.faults {
		fault.Remove()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.traps)
}

// awkwardMoment returns a channel that is closed when a sink reaches some step of a transaction.
func (b *brokers) awkwardMoment() <-chan struct{} {
	reached := make(chan struct{})
	b.trap(transactionSteps, func() error { close(reached); return nil })
	return reached
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
