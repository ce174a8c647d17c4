package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/millrace-db/millrace/cmd/millrace/project"
	"github.com/millrace-db/millrace/engine/reconcile"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// deployment is a folder of declarations, and a connection to the database that is to have them.
type deployment struct {
	streams
	conn *pgx.Conn
	// script is the statements one after another, and starts has the offset of each.
	statements []*project.Statement
	script     string
	starts     []int
	// partial is set for a lone spec, which cannot declare all that a schema may hold.
	partial bool
	// position is that in the script of the declaration being carried out, or 0.
	position int
}

// deploying gives a command the flags and argument of plan and apply.
func deploying(command *cobra.Command, std streams, work func(context.Context, *deployment) error) *cobra.Command {
	url, vars := addURLFlag(command), addVariablesFlag(command.Flags())
	command.Args = cobra.ExactArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, d := command.Context(), &deployment{streams: std}
		if err := d.load(args[0], vars); err != nil {
			return err
		}
		if err := d.connect(ctx, *url); err != nil {
			return err
		}
		defer d.conn.Close(context.WithoutCancel(ctx))
		return work(ctx, d)
	}
	return command
}

func (d *deployment) load(folder string, vars variables) (err error) {
	if d.statements, err = project.LoadDeclarations(folder, vars); err != nil {
		return err
	}
	info, err := os.Stat(folder)
	d.partial = err == nil && !info.IsDir()
	var script strings.Builder
	for _, s := range d.statements {
		if s.Err != nil {
			fmt.Fprintln(d.err, diagnose("ERROR", s, s.Err))
			err = errReported
		}
		d.starts = append(d.starts, script.Len())
		script.WriteString(s.Text + "\n;")
	}
	d.script = script.String()
	return err
}

func (d *deployment) connect(ctx context.Context, url string) (err error) {
	d.conn, err = connect(ctx, url, func(notice *pgconn.Notice) {
		fmt.Fprintln(d.err, d.diagnose(notice.Severity, fromServer((*pgconn.PgError)(notice), d.position)))
	})
	return err
}

// plan asks the server what it would take.
func (d *deployment) plan(ctx context.Context) (*reconcile.Plan, error) {
	var answer []byte
	err := d.conn.QueryRow(ctx, "SELECT mr_catalog.plan_changes($1, $2)", d.script, d.partial).Scan(&answer)
	if err != nil {
		return nil, err
	}
	plan := &reconcile.Plan{}
	if err := json.Unmarshal(answer, plan); err != nil {
		return nil, fmt.Errorf("reading the server's plan: %w", err)
	}
	if plan.Refusal != nil {
		return nil, d.diagnose("ERROR", plan.Refusal)
	}
	return plan, nil
}

// diagnose points a message whose position is in the script, or which has none, at its file.
func (d *deployment) diagnose(severity string, cause *pgerr.Error) *diagnostic {
	if cause.Position == 0 {
		return &diagnostic{severity: severity, cause: cause}
	}
	after, _ := slices.BinarySearch(d.starts, cause.Position)
	s, moved := d.statements[after-1], *cause
	moved.Position += int(s.Offset) - d.starts[after-1]
	return diagnose(severity, s, &moved)
}

func fromServer(e *pgconn.PgError, position int) *pgerr.Error {
	return &pgerr.Error{
		Code: pgerr.Code(e.Code), Message: e.Message, Detail: e.Detail, Hint: e.Hint, Where: e.Where, Position: position,
	}
}
