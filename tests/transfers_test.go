package tests

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/tests/program"
)

const (
	bankAccounts   = 100_000
	openingBalance = 100
	deadlock       = "40P01"
)

// TestTransfers moves money between accounts while readers add it up across views, and while other views
// are back-filled from the accounts and dropped.
func TestTransfers(t *testing.T) {
	random := dice(t)
	s := program.Serve(t, t.TempDir(), "--workers", "3")
	c := s.Connect()
	c.Must("CREATE TABLE account (id int PRIMARY KEY, branch int NOT NULL, balance bigint NOT NULL)")
	c.Load("account", []string{"id", "branch", "balance"}, bankAccounts, func(id int) []any {
		return []any{id, id % 10, openingBalance}
	})
	// The two halves of the money reach their views through different numbers of steps.
	c.Must(
		"CREATE MATERIALIZED VIEW branches AS SELECT branch, sum(balance) AS money FROM account GROUP BY branch",
		"CREATE MATERIALIZED VIEW east AS SELECT 1 AS bank, sum(money) AS money FROM branches WHERE branch < 5",
		"CREATE MATERIALIZED VIEW west AS SELECT 1 AS bank, sum(balance) AS money FROM account WHERE branch >= 5",
	)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	clients, ctx := errgroup.WithContext(ctx)
	repeat := func(act func(*program.Client) error) {
		c := s.Connect()
		clients.Go(func() (err error) {
			for err == nil && ctx.Err() == nil {
				err = act(c)
			}
			return err
		})
	}
	var b bank
	for range 4 {
		r := random()
		repeat(func(c *program.Client) error { return b.transfer(c, r) })
	}
	repeat(b.audit)
	repeat(b.auditInTwoStatements)
	repeat(func(c *program.Client) error {
		err := backfillAndDrop(c)
		if b.transfers.Load() >= 300 && b.deadlocks.Load() > 0 {
			stop()
		}
		return err
	})
	program.Check(t, clients.Wait())
	t.Logf("%d transfers, %d deadlocks, %d audits", b.transfers.Load(), b.deadlocks.Load(), b.audits.Load())

	// The total would not show a transfer that was lost whole.
	for i := range b.gains {
		balance := openingBalance + b.gains[i].Load()
		c.Expect(fmt.Sprint("SELECT balance FROM account WHERE id = ", busyAccount(i)), program.Row(balance))
	}
}

// bank counts what its clients have done.
type bank struct {
	// gains has an entry for each busy account. They are few, so that transfers collide.
	gains                        [5]atomic.Int64
	transfers, deadlocks, audits atomic.Int64
}

// busyAccount spreads the busy accounts over the branches, and both ahead of a back-fill and behind it.
func busyAccount(i int) int { return i * (bankAccounts/5 + 2) }

func (b *bank) transfer(c *program.Client, random *rand.Rand) error {
	from, to, amount := random.IntN(len(b.gains)), random.IntN(len(b.gains)), 1+random.Int64N(50)
	for {
		err := c.Exec("BEGIN",
			fmt.Sprintf("UPDATE account SET balance = balance - %d WHERE id = %d", amount, busyAccount(from)),
			fmt.Sprintf("UPDATE account SET balance = balance + %d WHERE id = %d", amount, busyAccount(to)),
			"COMMIT")
		if program.SQLState(err) != deadlock {
			b.gains[from].Add(-amount)
			b.gains[to].Add(amount)
			b.transfers.Add(1)
			return err
		}
		b.deadlocks.Add(1)
		if err := c.Exec("ROLLBACK"); err != nil {
			return err
		}
	}
}

var allMoney = program.Row(bankAccounts * openingBalance)

func (b *bank) audit(c *program.Client) error {
	b.audits.Add(1)
	return c.Verify("SELECT east.money + west.money FROM east JOIN west ON east.bank = west.bank", allMoney)
}

func (b *bank) auditInTwoStatements(c *program.Client) error {
	if err := c.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ"); err != nil {
		return err
	}
	east, err := c.Query("SELECT money FROM east")
	if err != nil {
		return err
	}
	if err := c.Verify("SELECT money + "+east[0]+" FROM west", allMoney); err != nil {
		return err
	}
	return c.Exec("COMMIT")
}

// backfillAndDrop builds a view of each kind of state, and compares it with its query run from scratch.
func backfillAndDrop(c *program.Client) error {
	for _, query := range []string{
		"SELECT id AS k, balance AS v FROM account",
		"SELECT branch AS k, balance AS v FROM account",
		"SELECT branch AS k, sum(balance) + min(balance) + count(DISTINCT balance) AS v FROM account GROUP BY branch",
		"SELECT a.branch AS k, sum(a.balance * b.balance) AS v FROM account a JOIN account b ON a.id = b.id GROUP BY 1",
		"SELECT id AS k, balance AS v FROM account ORDER BY balance DESC, id LIMIT 5",
	} {
		if err := c.Exec("CREATE MATERIALIZED VIEW fresh AS " + query); err != nil {
			return err
		}
		if err := c.VerifySame("fresh", "("+query+") AS recomputed", "k, v"); err != nil {
			return err
		}
		if err := c.Exec("DROP MATERIALIZED VIEW fresh"); err != nil {
			return err
		}
	}
	return nil
}
