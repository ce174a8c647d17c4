package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/connectors/format/pgcopy"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func (p *planning) planCopy(stmt *pg.CopyStmt) (plan, error) {
	p.AcceptParameters = false
	if err := checkCopy(stmt); err != nil {
		return plan{}, err
	}
	if stmt.IsFrom {
		return p.planCopyIn(stmt)
	}
	return p.planCopyOut(stmt)
}

func checkCopy(stmt *pg.CopyStmt) error {
	switch {
	case stmt.Filename != "" || stmt.IsProgram:
		return pgerr.Unsupported("COPY with a file or program on the server").
			Hintf(`Use COPY ... FROM STDIN or TO STDOUT, psql's \copy, or a source or sink with the file connector.`)
	case stmt.WhereClause != nil:
		return pgerr.Unsupported("COPY ... WHERE")
	}
	return nil
}

func (p *planning) planCopyIn(stmt *pg.CopyStmt) (plan, error) {
	in, err := p.CopyIn(stmt)
	if err != nil {
		return plan{}, err
	}
	options, err := pgcopy.ParseOptions(stmt.Options, true, in.Columns)
	return plan{run: func(x *execution) (string, error) {
		if err := x.mayWrite("COPY FROM"); err != nil {
			return "", err
		}
		data, err := x.client.CopyIn(options.Binary, len(in.Columns))
		if err != nil {
			return "", err
		}
		count, err := x.load(in, pgcopy.NewReader(data, in.Table.Name, in.Columns, options, x.Zone()))
		return fmt.Sprint("COPY ", count), x.withoutValues(err, in.Table)
	}}, err
}

func (x *execution) load(in *bind.CopyIn, reader *pgcopy.Reader) (count int, _ error) {
	x.block.queried = true
	generate, err := x.generator(in.Table)
	if err != nil {
		return 0, err
	}
	complete, err := expr.Compile(x.env, in.Row...)
	for err == nil {
		var rows *batch.Batch
		if rows, err = reader.Read(); errors.Is(err, io.EOF) {
			return count, x.enforce()
		}
		if err == nil {
			rows, err = completeRows(complete, types.KindsOf(in.Table.Visible()), rows)
		}
		if err == nil {
			rows, err = generate(rows)
		}
		if err == nil {
			count += rows.Len()
			err = cmp.Or(
				context.Cause(x.ctx),
				x.block.Write(x.ctx, txn.Change{Table: in.Table, Added: []*batch.Batch{rows}, Env: x.env}),
			)
		}
	}
	return count, err
}

// completeRows gives rows their defaults, which may have to be computed a row at a time.
func completeRows(defaults *expr.Program, kinds []types.Kind, rows *batch.Batch) (*batch.Batch, error) {
	var parts []*batch.Batch
	err := defaults.InPortions(rows, func(some *batch.Batch) error {
		whole, err := defaults.Project(some)
		parts = append(parts, whole)
		return err
	})
	if err != nil {
		return nil, err
	}
	return batch.Concat(kinds, parts), nil
}

func (p *planning) planCopyOut(stmt *pg.CopyStmt) (plan, error) {
	q, err := p.CopyOut(stmt)
	if err != nil {
		return plan{}, err
	}
	root := p.oneShot(q)
	return planCopyTo(stmt, columnsOf(q), func(x *execution, count *int) error { return x.query(root, x.output(count)) })
}

// planCopyTo plans the copying out of whatever rows a function emits and counts.
func planCopyTo(stmt *pg.CopyStmt, columns []types.Column, rows func(*execution, *int) error) (plan, error) {
	options, err := pgcopy.ParseOptions(stmt.Options, false, columns)
	return plan{run: func(x *execution) (string, error) {
		data, err := x.client.CopyOut(options.Binary, len(columns))
		if err != nil {
			return "", err
		}
		writer, count := pgcopy.NewWriter(data, columns, options, x.Zone()), 0
		if err := writer.Start(); err != nil {
			return "", err
		}
		x.emit = writer.Write
		if err := rows(x, &count); err != nil {
			return "", err
		}
		if err := writer.Close(); err != nil {
			return "", err
		}
		return fmt.Sprint("COPY ", count), data.Close()
	}}, err
}
