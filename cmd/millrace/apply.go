package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/engine/reconcile"
)

// applyLock is the advisory lock that an apply holds until it commits. It spells "millrace".
const applyLock int64 = 0x6d696c6c72616365

var errNeedsAllowDrop = errors.New("nothing was changed: the plan drops stored data, which needs --allow-drop")

func applyCommand(std streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "apply --url URL DIR|SPEC",
		Short: "Turn a database into what a folder declares, in one transaction",
	}
	allowDrop := command.Flags().Bool("allow-drop", false, "drop tables, columns and other data that cannot be made again")
	return deploying(command, std, func(ctx context.Context, d *deployment) error { return d.apply(ctx, *allowDrop) })
}

func (d *deployment) apply(ctx context.Context, allowDrop bool) error {
	defer d.rollback(ctx)
	if err := d.begin(ctx); err != nil {
		return err
	}
	plan, err := d.plan(ctx)
	if err != nil {
		return err
	}
	if err := printPlan(d.out, plan); err != nil || len(plan.Steps) == 0 {
		return err
	}
	if !allowDrop && slices.ContainsFunc(plan.Outcomes, func(o reconcile.Outcome) bool { return o.Losses != nil }) {
		return errNeedsAllowDrop
	}
	var inForce []string
	for _, step := range plan.Steps {
		statements := []string{step.SQL}
		if d.position = step.Position; !slices.Equal(step.Settings, inForce) {
			statements, inForce = slices.Concat([]string{"RESET ALL"}, step.Settings, statements), step.Settings
		}
		for _, sql := range statements {
			if _, err := d.conn.Exec(ctx, sql); err != nil {
				return d.blameStep(step, err)
			}
		}
	}
	if err := d.commit(ctx, plan); err != nil {
		return err
	}
	_, err = fmt.Fprintln(d.out, "applied")
	return err
}

// begin waits for any other apply, so that the plan starts from what that one leaves.
func (d *deployment) begin(ctx context.Context) error {
	if _, err := d.conn.Exec(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED"); err != nil {
		return err
	}
	var locked bool
	err := d.conn.QueryRow(ctx, fmt.Sprintf("SELECT pg_try_advisory_xact_lock(%d)", applyLock)).Scan(&locked)
	if err == nil && !locked {
		fmt.Fprintln(d.err, "waiting for another apply to end")
		_, err = d.conn.Exec(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", applyLock))
	}
	return err
}

// rollback frees the lock before the command ends, so that the next apply does not find it held.
func (d *deployment) rollback(ctx context.Context) {
	if d.conn.PgConn().TxStatus() != 'I' {
		_, _ = d.conn.Exec(ctx, "ROLLBACK") // failing that, the end of the connection does it
	}
}

func (d *deployment) blameStep(step reconcile.Step, err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	position := step.Position
	if characters := []rune(step.SQL); step.Verbatim && refusal.Position > 0 {
		position += len(string(characters[:min(int(refusal.Position)-1, len(characters))]))
	}
	return d.diagnose("ERROR", fromServer(refusal, position))
}

func (d *deployment) commit(ctx context.Context, plan *reconcile.Plan) error {
	d.position = 0
	stop := d.showProgress(ctx)
	_, err := d.conn.Exec(ctx, "COMMIT")
	stop()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return d.diagnose("ERROR", fromServer(refusal, firstNamed(plan, refusal.Message)))
	} else if err != nil {
		return fmt.Errorf("%w; all or none of the plan was applied, and planning again shows which", err)
	}
	return nil
}

// firstNamed returns the position of the declared object that comes first in a message, or 0.
func firstNamed(plan *reconcile.Plan, message string) (position int) {
	first := len(message)
	for _, o := range plan.Outcomes {
		name := strings.Trim(o.Name[strings.LastIndexByte(o.Name, '.')+1:], `"`)
		at := regexp.MustCompile(regexp.QuoteMeta(o.Kind+" "+name) + `\b`).FindStringIndex(message)
		if at != nil && at[0] < first {
			first, position = at[0], o.Position
		}
	}
	return position
}
