package wire

import (
	"cmp"
	"container/list"
	"sync"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Limits bound what clients can take of a server.
type Limits struct {
	// Connections counts those that have logged in. The last Reserved of them are for superusers.
	Connections, Reserved int
	// Pending counts the connections that have not logged in, and AuthenticationTimeout is how long one may take to.
	Pending               int
	AuthenticationTimeout time.Duration
	// MessageSize bounds what a client that has logged in can make the server allocate by claiming a length.
	MessageSize int
}

// DefaultLimits apply where a Server's are zero, except that it may have none Reserved.
var DefaultLimits = Limits{
	Connections: 500, Reserved: 3, Pending: 1000, AuthenticationTimeout: time.Minute, MessageSize: 256 << 20,
}

func (l Limits) orDefaults() Limits {
	d := DefaultLimits
	return Limits{
		Connections: cmp.Or(l.Connections, d.Connections), Reserved: l.Reserved, Pending: cmp.Or(l.Pending, d.Pending),
		AuthenticationTimeout: cmp.Or(l.AuthenticationTimeout, d.AuthenticationTimeout),
		MessageSize:           cmp.Or(l.MessageSize, d.MessageSize),
	}
}

var (
	errTooManyClients = pgerr.New(pgerr.TooManyConnections, "sorry, too many clients already")
	errReserved       = pgerr.New(pgerr.TooManyConnections,
		"remaining connection slots are reserved for non-replication superuser connections")
	errCrowdedOut = errTooManyClients.Detailf("Too many connections are waiting to log in, and this was the oldest.")
)

// census counts a server's connections against its limits.
type census struct {
	Limits
	mu sync.Mutex
	// waiting holds the *conn of each that has not logged in, the oldest first.
	waiting list.List
	seated  int
}

// arrive counts a new connection until the returned function is called. If there are too many, it ends the oldest.
// Refusing the newest would let a few silent sockets keep everyone out, and cancel requests too.
func (n *census) arrive(c *conn) (leave func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.waiting.Len() >= n.Pending {
		n.waiting.Remove(n.waiting.Front()).(*conn).hangUp(errCrowdedOut)
	}
	place := n.waiting.PushBack(c)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.waiting.Remove(place)
	}
}

// seat counts a client that has logged in, if there is room.
func (n *census) seat(superuser bool) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.seated >= n.Connections:
		return errTooManyClients
	case n.seated >= n.Connections-n.Reserved && !superuser:
		return errReserved
	}
	n.seated++
	return nil
}

func (n *census) unseat() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.seated--
}
