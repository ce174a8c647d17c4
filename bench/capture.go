package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

// capture follows PostgreSQL while pgbench writes to it as fast as it can.
var capture = suite{name: "capture", title: "Change capture", parts: []part{{"pgbench", capturePgbench}}}

const pgbenchScale, pgbenchAccounts = 10, 1_000_000

func capturePgbench(t *trial) {
	bin := t.need(postgres.Programs())
	// Not to wait for the disk is what lets pgbench go fastest.
	address := postgres.StartDurable(t, "--wal_level=logical", "--synchronous_commit=off", "--shared_buffers=1GB",
		"--max_wal_size=8GB")
	pgbench := func(flags ...string) *exec.Cmd {
		return exec.CommandContext(t.ctx, filepath.Join(bin, "pgbench"), append(flags, address)...)
	}
	program.Check(t, pgbench("--initialize", fmt.Sprint("--scale=", pgbenchScale)).Run())
	up, server := program.Connect(t, address), t.serve(t.folder())
	down := server.Connect()
	up.Must("ALTER TABLE pgbench_history REPLICA IDENTITY FULL")
	down.Must(fmt.Sprintf(`CREATE CONNECTION pg WITH (type = 'postgres-cdc', hostname = '127.0.0.1', port = %d,
		username = 'postgres', database.name = 'postgres')`, up.Conn.Config().Port))
	start := time.Now()
	for _, table := range []string{"accounts", "tellers", "branches", "history"} {
		down.Must(fmt.Sprintf("CREATE TABLE %[1]s WITH (connection = pg, table.name = 'pgbench_%[1]s')", table))
	}
	t.report.figure("rows of the snapshot", count(pgbenchAccounts).per(since(start)))
	down.Must(`CREATE MATERIALIZED VIEW balances AS
			SELECT bid, bbalance, sum(abalance) AS total FROM accounts JOIN branches USING (bid) GROUP BY 1, 2;
		CREATE MATERIALIZED VIEW seen AS SELECT count(*), max(mtime) AS latest FROM history`)

	length := fmt.Sprint("--time=", max(int(t.duration.Seconds()), 1))
	load, done := pgbench("--no-vacuum", "--protocol=prepared", "--client=8", length), make(chan error, 1)
	start = time.Now()
	go func() { done <- load.Run() }()
	var behind seconds
	for len(done) == 0 {
		t.sleep(50 * time.Millisecond)
		age := t.number(down, "SELECT coalesce(extract(epoch FROM now() - latest::timestamptz) * 1e6, 0)::bigint FROM seen")
		behind = max(behind, seconds(age)/1e6)
	}
	program.Check(t, <-done)
	elapsed, ended := since(start), time.Now()
	down.Must("FLUSH")
	caughtUp, transactions := since(ended), t.number(up, "SELECT count(*) FROM pgbench_history")
	down.Expect("SELECT count FROM seen", fmt.Sprint(transactions))
	down.Expect("SELECT sum(total) - sum(bbalance) FROM balances", "0")
	t.report.figure("pgbench's transactions, each of four changes", count(transactions).per(elapsed))
	atMost(t, "greatest age of the newest transaction in a view", behind, 1)
	atMost(t, "FLUSH, once pgbench has ended", caughtUp, 1)
}
