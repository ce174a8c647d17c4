package capture

import (
	"context"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

// TestPostgresThroughKills captures pgbench's tables while it runs. Each of its transactions adds the same to all four.
func TestPostgresThroughKills(t *testing.T) {
	p, random := newPair(t), rand.New(rand.NewPCG(1, 1))
	bin, err := postgres.Programs()
	program.Check(t, err)
	pgbench := func(ctx context.Context, flags ...string) error {
		return exec.CommandContext(ctx, filepath.Join(bin, "pgbench"), append(flags, p.pg.Address)...).Run()
	}
	program.Check(t, pgbench(t.Context(), "--initialize"))
	p.up.Must("ALTER TABLE pgbench_history REPLICA IDENTITY FULL")
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			_ = pgbench(ctx, "--no-vacuum", "--client=2", "--rate=500", "--time=3600") // restarts end it
		}
	})

	definitions := []string{
		capturing("pgbench_branches"), capturing("pgbench_accounts"), capturing("pgbench_tellers"), capturing("pgbench_history"),
		`CREATE MATERIALIZED VIEW IF NOT EXISTS torn AS SELECT count(DISTINCT total) - 1 AS n FROM (
			SELECT sum(abalance) AS total FROM pgbench_accounts UNION ALL SELECT sum(tbalance) FROM pgbench_tellers UNION ALL
			SELECT sum(bbalance) FROM pgbench_branches UNION ALL SELECT coalesce(sum(delta), 0) FROM pgbench_history) totals`,
		// It has every state of the view, and not only those that a query happens to see.
		"CREATE SINK IF NOT EXISTS states FROM torn WITH (connector = 'file', path = '" + p.data + "/../states') FORMAT DEBEZIUM ENCODE CSV",
	}
	for life := range *kills {
		work, span := definitions, 100+random.IntN(900)
		if life < *kills/3 {
			span = 60 + random.IntN(100) // the snapshot of the accounts takes longer
		} else if life%3 == 0 {
			work = append(work[:len(work):len(work)], "ALTER TABLE pgbench_accounts RESNAPSHOT")
		}
		c, done := p.down, make(chan error, 1)
		go func() { done <- c.Exec(work...) }()
		time.Sleep(time.Duration(span) * time.Millisecond)
		if life%4 == 3 {
			p.pg.Restart(life%8 == 3)
			time.Sleep(500 * time.Millisecond)
		}
		p.server.Kill()
		t.Logf("life %d: %v", life, <-done)
		p.serve()
	}
	p.down.Must(definitions...)
	p.pg.Restart(false)
	time.Sleep(time.Second)
	stop()
	load.Wait()
	p.up = program.Connect(t, p.pg.Address)
	p.up.Await("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'", "0")
	p.expectEqual("TABLE pgbench_accounts", "TABLE pgbench_tellers", "TABLE pgbench_branches", "TABLE pgbench_history")
	p.down.Must("CREATE SOURCE state (op text, n int) WITH (connector = 'file', path = '" + p.data + "/../states') FORMAT PLAIN ENCODE CSV")
	p.down.Expect("TABLE state", "c|0")
	p.up.Await(held, "1|1")
}
