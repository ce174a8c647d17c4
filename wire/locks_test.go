package wire

import (
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/sql/pgerr"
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

func TestIdleInTransactionTimeout(t *testing.T) {
	f := serve(t)
	c := f.logIn()
	c.send(&pgproto3.Query{
		String: "SET idle_in_transaction_session_timeout = 1; BEGIN; SELECT pg_advisory_xact_lock(1), pg_sleep(0.01)",
	})
	contains(t, c.until("closed"),
		"ReadyForQuery T\nFATAL 25P03 terminating connection due to idle-in-transaction timeout\nclosed")
	f.connect().expect("true", "SELECT pg_try_advisory_lock(1)")
}

func TestLockInAScript(t *testing.T) {
	c := serve(t).connect()
	c.exec("CREATE TABLE t (n int); LOCK t; INSERT INTO t VALUES (1)")
	_, err := c.Exec(t.Context(), "LOCK t")
	hasCode(t, err, pgerr.NoActiveTransaction)
}

func TestWorkersShareAQueue(t *testing.T) {
	const jobs = 200
	f := serve(t)
	c := f.connect()
	c.exec("CREATE TABLE job (id int PRIMARY KEY, state text, runs int)")
	c.exec("INSERT INTO job SELECT n, 'new', 0 FROM generate_series(1, $1::int) n", jobs)
	var workers errgroup.Group
	for range 6 {
		worker := f.connect()
		workers.Go(func() (err error) {
			for err == nil {
				err = pgx.BeginFunc(t.Context(), worker, func(tx pgx.Tx) error {
					const next = "SELECT id FROM job WHERE state = $1 ORDER BY id LIMIT $2 FOR UPDATE SKIP LOCKED"
					var id int
					if err := tx.QueryRow(t.Context(), next, "new", 1).Scan(&id); err != nil {
						return err
					}
					_, err := tx.Exec(t.Context(), "UPDATE job SET state = 'done', runs = runs + 1 WHERE id = $1", id)
					return err
				})
			}
			if errors.Is(err, pgx.ErrNoRows) {
				return nil
			}
			return err
		})
	}
	check(t, workers.Wait())
	c.expect(fmt.Sprint(jobs), "SELECT count(*) FROM job WHERE runs = 1")
}
