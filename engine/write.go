package engine

import (
	"errors"
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
)

// bindWrite binds INSERT, UPDATE or DELETE, and returns the command's name.
func (p *planning) bindWrite(node any) (w *bind.Write, command string, err error) {
	switch stmt := node.(type) {
	case *pg.InsertStmt:
		w, err = p.Insert(stmt)
		return w, "INSERT", err
	case *pg.UpdateStmt:
		w, err = p.Update(stmt)
		return w, "UPDATE", err
	}
	w, err = p.Delete(node.(*pg.DeleteStmt))
	return w, "DELETE", err
}

func (p *planning) planWrite(node any) (plan, error) {
	w, command, err := p.bindWrite(node)
	if err != nil {
		return plan{}, err
	}
	root, tag := p.oneShot(w.Rows), command+" "
	if !w.Removes {
		tag += "0 " // where PostgreSQL once gave the new row's OID
	}
	return plan{w.ReturningColumns, func(x *execution) (string, error) {
		if err := x.mayWrite(command); err != nil {
			return "", err
		}
		affected, err := x.write(w, root)
		if err != nil {
			return "", err
		}
		count, err := x.returning(w, affected)
		return fmt.Sprint(tag, count), err
	}}, nil
}

// write applies a statement to its table, and returns the rows added or, failing that, removed.
func (x *execution) write(w *bind.Write, root *physical.Node) ([]*batch.Batch, error) {
	for {
		change, err := x.collect(w, root)
		if err == nil {
			err = x.block.Write(x.ctx, change)
		}
		if !errors.Is(err, txn.ErrOvertaken) {
			if w.Adds {
				return change.Added, err
			}
			return change.Removed, err
		}
		if err := x.advance(root); err != nil {
			return nil, err
		}
	}
}

// collect reads all that a statement changes before any of it is written, so that it never sees its own rows.
func (x *execution) collect(w *bind.Write, root *physical.Node) (txn.Change, error) {
	change := txn.Change{Table: w.Table, Env: x.env}
	err := x.query(root, func(b *batch.Batch) error {
		for rows := range b.Unrolled {
			columns := rows.Columns
			if width := len(w.Table.Columns); w.Removes {
				change.Removed, columns = append(change.Removed, batch.New(rows.Len(), columns[:width]...)), columns[width:]
			}
			if w.Adds {
				change.Added = append(change.Added, batch.New(rows.Len(), columns...))
			}
		}
		return nil
	})
	change.Read = x.now.Epoch()
	return change, err
}

func (x *execution) returning(w *bind.Write, affected []*batch.Batch) (count int, _ error) {
	program, err := expr.Compile(x.env, w.Returning...)
	for _, rows := range affected {
		if count += rows.Len(); err == nil && w.Returning != nil {
			if rows, err = program.Project(rows); err == nil {
				err = x.emit(rows)
			}
		}
	}
	return count, err
}
