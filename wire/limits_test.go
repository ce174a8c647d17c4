package wire

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestConnectionLimit(t *testing.T) {
	f := serve(t, func(f *fixture) { f.Limits = Limits{Connections: 3, Reserved: 1} })
	admin := f.connect()
	admin.exec("CREATE USER ann")
	admin.expect("3", "SHOW max_connections")
	ann := f.connect("user=ann")
	err := f.tryLogin("user=ann")
	hasCode(t, err, pgerr.TooManyConnections)
	contains(t, err.Error(), "reserved")
	f.connect()
	hasCode(t, f.tryLogin(), pgerr.TooManyConnections)
	admin.expect("true", "SELECT pg_terminate_backend($1, 60000)", ann.PgConn().PID())
	check(t, f.tryLogin())
}

func TestSilentConnectionsKeepNobodyOut(t *testing.T) {
	f := serve(t, func(f *fixture) { f.Limits.Pending = 2 })
	oldest, _ := f.dial(), f.dial()
	f.logIn()
	contains(t, oldest.until("closed"), "FATAL 53300")
}

func TestMessageLimit(t *testing.T) {
	c := serve(t, func(f *fixture) { f.Limits.MessageSize = 1000 }).logIn()
	c.send(&pgproto3.Query{String: strings.Repeat(" ", 999)}, &pgproto3.Query{String: strings.Repeat(" ", 1000)})
	equal(t, c.until("closed"), "EmptyQueryResponse\nReadyForQuery I\nFATAL 08P01 invalid message length\nclosed\n")
}

func TestIdleSessionTimeout(t *testing.T) {
	c := serve(t).logIn()
	c.send(&pgproto3.Query{String: "SET idle_session_timeout = 1"})
	contains(t, c.until("closed"), "FATAL 57P05")
}
