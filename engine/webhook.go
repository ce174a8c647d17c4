package engine

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors/webhook"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var errWebhookForm = pgerr.Unsupported("this form of a webhook table").
	Hintf("It takes plain JSON, and no INCLUDE. Write CREATE TABLE name (columns) WITH (connector = 'webhook').")

// Posted counts the rows of a request, and those among them that were left out because the table had their keys.
type Posted struct{ Rows, Duplicates int }

// posting is the statement that Post runs.
type posting struct {
	table *pg.RangeVar
	body  []byte
	Posted
}

// Post is Prepare and Execute for the JSON that a client has sent to a webhook table, which is named as in SQL.
func (s *Session) Post(ctx context.Context, table string, body []byte) (Posted, error) {
	if err := types.CheckText(table); err != nil {
		return Posted{}, err
	}
	name, err := parser.ParseRelation(table)
	if err != nil {
		return Posted{}, err
	}
	stmt := &posting{table: name, body: body}
	prepared, err := s.Prepare(parser.Statement{Text: "POST " + table, Node: stmt}, nil, false)
	if err == nil {
		_, err = s.Execute(ctx, prepared, nil, nil)
	}
	return stmt.Posted, err
}

func (p *planning) planPosting(stmt *posting) (plan, error) {
	in, err := p.Posted(stmt.table)
	switch {
	case err != nil:
		return plan{}, err
	case in.Table.Webhook == nil:
		return plan{}, pgerr.New(pgerr.WrongObjectType, "%s takes no rows over HTTP", in.Table).
			Hintf("Only a table that was created WITH (connector = 'webhook') does.")
	case in.Table.Webhook.Paused:
		return plan{}, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s is paused", in.Table).
			Hintf("Send the rows again after ALTER TABLE ... RESUME.")
	}
	return plan{run: func(x *execution) (_ string, err error) {
		if err := x.mayWrite("INSERT"); err != nil {
			return "", err
		}
		stmt.Posted, err = x.post(in, stmt.body)
		return "POST", x.withoutValues(err, in.Table)
	}}, nil
}

func (x *execution) post(in *bind.CopyIn, body []byte) (count Posted, _ error) {
	x.block.queried = true
	generate, err := x.generator(in.Table)
	if err != nil {
		return count, err
	}
	complete, err := expr.Compile(x.env, in.Row...)
	if err != nil {
		return count, err
	}
	// The table's zone, so that a time does not depend on whose credentials the sender has.
	zone, err := types.LoadZone(in.Table.Zone)
	if err != nil {
		return count, err
	}
	change := txn.Change{Table: in.Table, Env: x.env, Read: x.now.Epoch()}
	memory := x.memory.Hold()
	defer memory.Release()
	if err := webhook.Decode(body, in.Columns, zone, func(rows *batch.Batch) (err error) {
		if rows, err = completeRows(complete, types.KindsOf(in.Table.Visible()), rows); err == nil {
			rows, err = generate(rows)
		}
		if err != nil {
			return err
		}
		change.Added, count.Rows = append(change.Added, rows), count.Rows+rows.Len()
		return memory.Add(rows.Bytes())
	}); err != nil || count.Rows == 0 {
		return count, err
	}
	stored, err := x.storeNew(change)
	if count.Duplicates = count.Rows - stored; err != nil {
		return count, err
	}
	return count, x.enforce()
}

// storeNew adds rows, but for those whose primary key the table has. That is what makes it safe to send them again.
func (x *execution) storeNew(change txn.Change) (stored int, err error) {
	written := change.Added
	if primary := x.primaryKeyName(change.Table); primary == "" {
		err = x.block.Write(x.ctx, change)
	} else {
		isPrimary := func(key catalog.UniqueKey) bool { return key.Name == primary }
		written, err = x.block.Upsert(x.ctx, change, txn.OnConflict{Arbitrates: isPrimary})
	}
	for _, rows := range written {
		stored += rows.Len()
	}
	return stored, err
}

// primaryKeyName allows for a retention, under which a key that lacks the time is kept as the first unique constraint.
func (n names) primaryKeyName(table *catalog.Object) string {
	if table.KeyName == "" && table.Forgets() && len(table.Visible()) == len(table.Columns) {
		for _, key := range n.catalog.UniqueKeys(table) {
			if key.Constraint {
				return key.Name
			}
		}
	}
	return table.KeyName
}

// alterWebhook runs PAUSE or RESUME.
func (x *execution) alterWebhook(table *catalog.Object, stmt *parser.Alter) error {
	if stmt.Added != nil || stmt.Options != nil || stmt.Resnapshot {
		return pgerr.Unsupported("this change to a webhook table").At(stmt.Name.Location).
			Hintf("It has no options. It takes PAUSE, RESUME, and the ALTER TABLE of an ordinary table.")
	}
	return x.amend(table, func(o *catalog.Object) { o.Webhook = &catalog.Webhook{Paused: stmt.Pause} })
}
