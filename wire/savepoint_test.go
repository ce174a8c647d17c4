package wire

import (
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestSavepointsInTheExtendedProtocol(t *testing.T) {
	c := serve(t).connect()
	c.exec("CREATE TABLE t (id int PRIMARY KEY)")
	run := func(sql string) error { return c.PgConn().ExecParams(t.Context(), sql, nil, nil, nil, nil).Read().Err }
	for _, sql := range []string{"BEGIN", "INSERT INTO t VALUES (1)", "SAVEPOINT s", "INSERT INTO t VALUES (2)"} {
		check(t, run(sql))
	}
	hasCode(t, run("INSERT INTO t VALUES (1)"), pgerr.UniqueViolation)
	hasCode(t, run("RELEASE s"), pgerr.InFailedTransaction)
	check(t, run("ROLLBACK TO s"))
	equal(t, c.PgConn().TxStatus(), 'T')
	check(t, run("RELEASE s"))
	check(t, run("COMMIT"))
	c.expect("1", "SELECT sum(id) FROM t")
}

func TestPortalsAndSavepoints(t *testing.T) {
	c := serve(t).logIn()
	ask := func(messages ...pgproto3.FrontendMessage) string {
		c.send(messages...)
		return c.until("ReadyForQuery")
	}
	query := func(sql string) string { return ask(&pgproto3.Query{String: sql}) }
	next := func(portal string) string {
		return ask(&pgproto3.Execute{Portal: portal, MaxRows: 1}, &pgproto3.Sync{})
	}
	open := func(portal, sql string) {
		ask(&pgproto3.Parse{Query: sql}, &pgproto3.Bind{DestinationPortal: portal}, &pgproto3.Sync{})
	}
	query("BEGIN")
	open("early", "SELECT generate_series(1, 5)")
	open("failing", "SELECT 1 / (random() * 0)")
	contains(t, next("early"), `DataRow "1"`)
	query("SAVEPOINT s")
	open("late", "SELECT generate_series(1, 5)")
	contains(t, next("late"), `DataRow "1"`)
	contains(t, next("failing"), "ERROR 22012")
	contains(t, next("early"), "ERROR 25P02")

	query("ROLLBACK TO s")
	contains(t, next("early"), `DataRow "2"`)
	contains(t, next("late"), "ERROR 34000")
	query("ROLLBACK TO s")
	contains(t, next("failing"), "ERROR 55000")
}
