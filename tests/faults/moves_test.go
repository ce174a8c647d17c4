package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// found creates what every trial has.
func (tr *trial) found(s *program.Server) error {
	random := tr.dice(0, 1)
	d := tr.draft(random)
	d.add(`CREATE TABLE progress (commits int); INSERT INTO progress VALUES (0); CREATE TABLE tally (n int) APPEND ONLY;
		CREATE TABLE account (id bigint PRIMARY KEY, grp bigint, amount bigint, pad text);
		CREATE SOURCE event (id bigint, account bigint, amount bigint, at timestamp, WATERMARK FOR at AS at)
			WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW seen AS SELECT count(*), sum(id) FROM event`, tr.input)
	d.upsert()
	for view := range 3 {
		d.define(view)
		d.createSink()
	}
	return cmp.Or(tr.grow(random), tr.commit(s.Connect(), d))
}

// conclude checks everything, the bystanders' work too.
func (tr *trial) conclude(s *program.Server) error {
	c := s.Connect()
	if err := tr.settle(c); err != nil {
		return err
	}
	if err := cmp.Or(tr.verify(c), tr.counter.settle(c)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(tr.t.Context(), program.Patience)
	defer cancel()
	return tr.subscriber.follow(ctx, c, tr.answer(0))
}

// move does one random thing.
func (tr *trial) move(c *program.Client, random *rand.Rand) error {
	if err := tr.settle(c); err != nil {
		return err
	}
	if random.IntN(2) == 0 {
		program.Check(tr.t, tr.grow(random))
	}
	if random.IntN(6) == 0 {
		return tr.verify(c)
	}
	d := tr.draft(random)
	for range pick(random, []int{1, 1, 2, 4}) {
		pick(random, changes)(d)
	}
	if err := tr.commit(c, d); err != nil {
		return err
	}
	// A write that has returned is in every view.
	if view := pick(random, tr.numbers()); !tr.readsSource(view) {
		return c.Verify(fmt.Sprint("TABLE v", view), tr.answer(view).rows()...)
	}
	return nil
}

func (tr *trial) draft(random *rand.Rand) *draft {
	return &draft{model: tr.clone(), random: random, output: tr.output}
}

func (tr *trial) commit(c *program.Client, d *draft) error {
	d.commits++
	d.add("UPDATE progress SET commits = commits + 1")
	sql := strings.Join(d.statements, "; ")
	tr.tell("%s", strings.Join(strings.Fields(sql), " "))
	err := c.Exec(sql)
	if err == nil {
		tr.model = d.model
	} else if isDoubtful(err) {
		tr.doubtful = &d.model
	}
	return err
}

// settle finds out whether a doubtful transaction has committed. One that was refused must not have.
func (tr *trial) settle(c *program.Client) error {
	got, err := c.Query("TABLE progress")
	if err != nil {
		return err
	}
	if tr.doubtful != nil && len(got) > 0 && got[0] == program.Row(tr.doubtful.commits) {
		tr.model = *tr.doubtful
	}
	tr.doubtful = nil
	return program.Compare("the count of commits", got, []string{program.Row(tr.commits)})
}

// grow appends some events to the source's file, now and then several chunks of them, or a broken record.
func (tr *trial) grow(random *rand.Rand) error {
	var lines []byte
	for range pick(random, []int{1, 1, 10, 10, 10, 400, 400, 400, 400, 400, 400, 15_000}) {
		e := event{len(tr.events), random.IntN(accountIDs), 1 + random.IntN(1000)}
		lines = fmt.Appendf(lines, `{"id": %d, "account": %d, "amount": %d, "at": "%s"}`+"\n",
			e.ID, e.Account, e.Amount, time.Unix(int64(e.ID), 0).UTC().Format(time.DateTime))
		tr.events = append(tr.events, e)
	}
	if random.IntN(3) == 0 {
		lines = append(lines, "broken\n"...)
		tr.undecodable++
	}
	return program.AppendFile(tr.input, lines)
}

// mend does what the manual says to about whatever has failed for good.
func (tr *trial) mend(c *program.Client) error {
	if err := c.Verify(`SELECT * FROM (
			SELECT name, last_error FROM mr_catalog.views UNION ALL SELECT name, last_error FROM mr_catalog.sinks UNION ALL
			SELECT name, last_error FROM mr_catalog.sources) all_errors
		WHERE last_error !~ 'an injected fault|No space left'`); err != nil {
		return err
	}
	stopped, err := c.Query("SELECT name FROM mr_catalog.sinks WHERE state = 'stopped'")
	for i := 0; i < len(stopped) && err == nil; i++ {
		// What it has written must make sense, as far as it goes.
		if _, err := replay(filepath.Join(tr.output, stopped[i])); errors.Is(err, errUnfounded) {
			return err
		}
		d := tr.draft(nil)
		d.add("DROP SINK %s", stopped[i])
		delete(d.sinks, stopped[i])
		err = tr.commit(c, d)
	}
	if err != nil {
		return err
	}
	mends, err := c.Query(`SELECT format('ALTER MATERIALIZED VIEW %s RESUME', name) FROM mr_catalog.views WHERE state = 'failed'
		UNION ALL SELECT 'ALTER SOURCE event RESUME' FROM mr_catalog.sources WHERE state = 'paused' ORDER BY 1`)
	tr.tell("verifying, after %q", mends)
	return cmp.Or(err, c.Exec(mends...))
}

// verify compares every table, view and sink with the model.
func (tr *trial) verify(c *program.Client) error {
	if err := tr.mend(c); err != nil {
		return err
	}
	if err := c.Exec("FLUSH"); err != nil {
		return err
	}
	var accounts, grouped, rejected []string
	for id, a := range tr.accounts {
		if accounts = append(accounts, program.Row(id, a.group, a.amount)); a.group == 0 {
			grouped = append(grouped, program.Row(id, a.amount))
		}
	}
	if tr.undecodable > 0 {
		rejected = []string{fmt.Sprint("event|decode|", tr.undecodable)}
	}
	n := len(tr.events)
	err := cmp.Or(
		c.Verify("SELECT id, grp, amount FROM account", accounts...),
		c.Verify("SELECT id, amount FROM account WHERE grp = 0", grouped...),
		c.Verify("TABLE seen", program.Row(n, n*(n-1)/2)),
		c.Verify("TABLE mr_catalog.rejected_counts", rejected...),
		c.Verify("SELECT (SELECT count(*) - 1 FROM mr_catalog.views), count(*) FROM mr_catalog.sinks",
			program.Row(len(tr.views), len(tr.sinks))),
	)
	for view := range tr.views {
		err = cmp.Or(err, c.Verify(fmt.Sprint("TABLE v", view), tr.answer(view).rows()...))
	}
	for name, from := range tr.sinks {
		err = cmp.Or(err, tr.verifySink(name, from))
	}
	return err
}

func (tr *trial) verifySink(name string, from int) error {
	want := result{}
	if from == fromEvents {
		for _, e := range tr.events {
			want[e.ID] = e.Amount
		}
	} else {
		want = tr.answer(from)
	}
	got, err := replay(filepath.Join(tr.output, name))
	return cmp.Or(err, program.Compare("the sink "+name, got.rows(), want.rows()))
}
