package capture

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/mariadb"
)

const accounts = 100_000

// bank runs transactions like pgbench's, each of which adds the same to four tables, until its connection fails.
func bank(ctx context.Context, server *mariadb.Server) {
	c, err := server.Dial()
	if err != nil {
		return
	}
	defer c.Close()
	for ; err == nil && ctx.Err() == nil; time.Sleep(3 * time.Millisecond) {
		account, delta := rand.IntN(accounts), rand.IntN(10000)-5000
		add := func(table string, id int) string {
			return fmt.Sprintf("UPDATE %s SET balance = balance + %d WHERE id = %d", table, delta, id)
		}
		err = c.Exec("BEGIN", add("accounts", account), add("tellers", account%10), add("branches", account%2),
			fmt.Sprintf("INSERT INTO history VALUES (%d, %d)", account, delta), "COMMIT")
	}
}

func TestMySQLThroughKills(t *testing.T) {
	p, random := newMySQLPair(t), rand.New(rand.NewPCG(1, 1))
	p.up.Must("CREATE TABLE tellers (id int PRIMARY KEY, balance int DEFAULT 0, filler char(84) DEFAULT '')",
		"CREATE TABLE accounts LIKE tellers", "CREATE TABLE branches LIKE tellers", "CREATE TABLE history (account int, delta int)",
		"INSERT INTO tellers (id) VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)", "INSERT INTO branches (id) VALUES (0), (1)",
		`INSERT INTO accounts (id) SELECT a.id + 10 * b.id + 100 * c.id + 1000 * d.id + 10000 * e.id
			FROM tellers a, tellers b, tellers c, tellers d, tellers e`, "SET GLOBAL max_binlog_size = 65536")
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	for range 2 {
		load.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
				bank(ctx, p.my)
			}
		})
	}

	states := "(connector = 'file', path = '" + filepath.Join(t.TempDir(), "states") + "')"
	definitions := []string{
		fromMySQL("branches"), fromMySQL("accounts"), fromMySQL("tellers"), fromMySQL("history"),
		`CREATE MATERIALIZED VIEW IF NOT EXISTS torn AS SELECT count(DISTINCT total) - 1 AS n FROM (
			SELECT sum(balance) AS total FROM accounts UNION ALL SELECT sum(balance) FROM tellers UNION ALL
			SELECT sum(balance) FROM branches UNION ALL SELECT coalesce(sum(delta), 0) FROM history) totals`,
		// It has every state of the view, and not only those that a query happens to see.
		"CREATE SINK IF NOT EXISTS states FROM torn WITH " + states + " FORMAT DEBEZIUM ENCODE CSV",
	}
	for life := range *kills {
		work, span := definitions, 100+random.IntN(900)
		switch {
		case life < *kills/3:
			span = 60 + random.IntN(100) // the snapshot of the accounts takes longer
		case life == *kills/3:
			p.down.Must(definitions...) // so that the view is there for the other lives, however slow the machine
		case life%3 == 0:
			work = []string{"ALTER TABLE accounts RESNAPSHOT"}
		}
		c, done := p.down, make(chan error, 1)
		go func() { done <- c.Exec(work...) }()
		time.Sleep(time.Duration(span) * time.Millisecond)
		if life%4 == 3 {
			p.restart(life%8 == 3, "--max-binlog-size=65536")
			time.Sleep(500 * time.Millisecond)
		}
		p.server.Kill()
		t.Logf("life %d: %v", life, <-done)
		p.serve()
	}
	p.down.Must("ALTER TABLE tellers RESNAPSHOT")
	p.restart(false)
	time.Sleep(time.Second)
	stop()
	load.Wait()
	p.expectEqual("SELECT * FROM accounts", "SELECT * FROM tellers", "SELECT * FROM branches", "SELECT * FROM history")
	p.down.Must("CREATE SOURCE state (op text, n int) WITH " + states + " FORMAT PLAIN ENCODE CSV")
	p.down.Expect("TABLE state", "c|0")
	p.down.Expect("SELECT count(*) > 100 FROM history", "t")
	t.Log("transactions:", p.up.Rows("SELECT count(*) FROM history"))
}
