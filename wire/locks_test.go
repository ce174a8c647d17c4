package wire

import (
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

func TestAdvisoryLockEndsWithItsSession(t *testing.T) {
	f := serve(t)
	holder, waiter := f.connect(), f.logIn()
	holder.exec("SELECT pg_advisory_lock($1)", int64(1)<<40)
	holder.exec("CREATE DATABASE other")
	f.connect("dbname=other").expect("true", "SELECT pg_try_advisory_lock(1::bigint << 40)")

	const wait = "DROP TABLE IF EXISTS nothing; SELECT pg_advisory_lock(1::bigint << 40)"
	waiter.send(&pgproto3.Query{String: wait})
	waiter.until("NOTICE")
	f.requestCancel(waiter.key)
	contains(t, waiter.until("ReadyForQuery"), canceled)

	waiter.send(&pgproto3.Query{String: wait})
	check(t, holder.Close(t.Context()))
	contains(t, waiter.until("ReadyForQuery"), "CommandComplete SELECT 1")
}
