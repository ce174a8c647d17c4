package faults

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-db/millrace/tests/program"
)

// counter appends one number after another, so that the transactions of the trial have to share their epochs.
type counter struct {
	// stored is how many are known to be there, and doubtful says that one more may be.
	stored   int
	doubtful bool
}

func (n *counter) settle(c *program.Client) error {
	got, err := c.Query("SELECT count(*), count(DISTINCT n), coalesce(max(n), 0) FROM tally")
	if err != nil {
		return err
	}
	if n.doubtful && got[0] == program.Row(n.stored+1, n.stored+1, n.stored+1) {
		n.stored++
	}
	n.doubtful = false
	return program.Compare("the tally", got, []string{program.Row(n.stored, n.stored, n.stored)})
}

// work returns the first error.
func (n *counter) work(ctx context.Context, c *program.Client) error {
	err := n.settle(c)
	for ; err == nil && ctx.Err() == nil; nap(ctx) {
		if err = c.Exec(fmt.Sprintf("INSERT INTO tally VALUES (%d)", n.stored+1)); err == nil {
			n.stored++
		}
		n.doubtful = isDoubtful(err)
	}
	return err
}

// subscriber keeps a copy of the first view, and resumes from the last epoch that it has had whole.
type subscriber struct {
	copy  replica
	since int64
}

type change struct {
	row
	weight int
}

// follow reads until it fails or, if that is given, until the copy is as wanted.
func (s *subscriber) follow(ctx context.Context, c *program.Client, wanted result) error {
	sql := "SUBSCRIBE v0 WITH (progress = true)"
	if s.copy != nil {
		sql = fmt.Sprintf("SUBSCRIBE v0 SINCE %d WITH (progress = true)", s.since)
	}
	if _, err := c.Conn.Exec(ctx, "BEGIN; DECLARE c CURSOR FOR "+sql); err != nil {
		return err
	}
	var pending []change
	for wanted == nil || s.copy == nil || program.Compare("", s.copy.rows(), wanted.rows()) != nil {
		var epoch int64
		var weight int
		var k, v *int
		rows, _ := c.Conn.Query(ctx, "FETCH 1000 c", pgx.QueryExecModeSimpleProtocol) // ForEachRow reports the error
		_, err := pgx.ForEachRow(rows, []any{&epoch, &weight, &k, &v}, func() (err error) {
			if weight != 0 {
				pending = append(pending, change{row{*k, *v}, weight})
			} else {
				err, pending = s.take(epoch, pending), nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *subscriber) take(epoch int64, changes []change) error {
	if s.copy == nil {
		s.copy = replica{}
	}
	for _, c := range changes {
		if !s.copy.apply(c.row, c.weight) {
			return fmt.Errorf("the subscriber: %w: %v in epoch %d does not follow", program.ErrMismatch, c, epoch)
		}
	}
	s.since = epoch
	return nil
}
