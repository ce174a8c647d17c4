package wire

import (
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var errIdleInTransaction = pgerr.New(pgerr.IdleInTransactionTimeout,
	"terminating connection due to idle-in-transaction timeout")

// awaitClient returns the next message. A client that has the turn in a transaction may have only so long for it.
func (c *conn) awaitClient() (pgproto3.FrontendMessage, error) {
	if limit := c.session.IdleLimit(); limit > 0 && c.ready {
		defer time.AfterFunc(limit, func() { c.hangUp(errIdleInTransaction) }).Stop()
	}
	c.ready = false
	return c.in.receive(nil)
}
