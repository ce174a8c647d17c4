package tests

import (
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

func TestKilledRunIsInterrupted(t *testing.T) {
	data := t.TempDir()
	server := program.Serve(t, data)
	db := server.Connect()
	db.Must("CREATE TABLE t (n int)", "CREATE JOB slow AS 'INSERT INTO t VALUES (1); SELECT pg_sleep(600)'", "RUN JOB slow NOWAIT")
	db.Await("SELECT log LIKE '%INSERT 0 1' FROM mr_catalog.runs", "t")
	server.Kill()

	db = program.Serve(t, data).Connect()
	db.Expect("SELECT id, state, (SELECT count(*) FROM t) FROM mr_catalog.runs", "1|interrupted|0")
	db.Expect("RUN JOB slow NOWAIT", "2|running|0")
}

func TestBackfillIsCancelledAsARun(t *testing.T) {
	server := program.Serve(t, t.TempDir())
	db := server.Connect()
	db.Must("CREATE TABLE t AS SELECT generate_series(1, 100000) AS n")
	created := server.Connect().Start("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t a JOIN t b ON a.n + b.n = 0 OR a.n < 0")
	db.Await("SELECT id, kind, state FROM mr_catalog.runs", "1|back-fill|running")
	db.Must("CANCEL RUN 1")
	if err := <-created; program.SQLState(err) != "57014" {
		t.Errorf("CREATE gave %v", err)
	}
	db.Expect("SELECT state, (SELECT count(*) FROM mr_catalog.views) FROM mr_catalog.runs", "cancelled|0")
}

func TestHistoryOfAJobIsBounded(t *testing.T) {
	data := t.TempDir()
	server := program.Serve(t, data)
	db := server.Connect()
	db.Must("CREATE JOB rare AS SELECT 1", "CREATE JOB often AS SELECT 1", "RUN JOB rare")
	for range 105 {
		db.Must("RUN JOB often")
	}
	server.Kill()
	program.Serve(t, data).Connect().Expect(
		"SELECT name, count(*), max(id) FROM mr_catalog.runs WHERE state = 'succeeded' GROUP BY name", "rare|1|1", "often|100|106")
}

func TestRunJobRefusesToWaitForItself(t *testing.T) {
	db := program.Serve(t, t.TempDir()).Connect()
	db.Must("CREATE TABLE t AS SELECT 100000 AS n", "CREATE JOB wordy AS UPDATE t SET n = repeat('x', n)::int")
	if err := db.Exec("SELECT * FROM t FOR UPDATE; RUN JOB wordy"); program.SQLState(err) != "25001" {
		t.Errorf("RUN JOB under a row lock gave %v", err)
	}
	db.Must("RUN JOB wordy NOWAIT")
	db.Await("SELECT sqlstate, length(error) < 600 FROM mr_catalog.runs", "22P02|t")
}
