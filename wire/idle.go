package wire

import (
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var (
	errIdleInTransaction = pgerr.New(pgerr.IdleInTransactionTimeout,
		"terminating connection due to idle-in-transaction timeout")
	errIdleSession = pgerr.New(pgerr.IdleSessionTimeout, "terminating connection due to idle-session timeout")
)

// awaitClient returns the next message. A client that has the turn may have only so long for it.
func (c *conn) awaitClient() (pgproto3.FrontendMessage, error) {
	if limit := c.session.IdleLimit(); limit > 0 && c.ready {
		cause := errIdleInTransaction
		if c.session.Status() == idle {
			cause = errIdleSession
		}
		defer time.AfterFunc(limit, func() { c.hangUp(cause) }).Stop()
	}
	c.ready = false
	return c.in.receive(nil)
}
