package engine

import (
	"errors"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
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
	var apply writer = (*execution).write
	if w.Conflict != nil {
		if apply, err = p.upserter(w); err != nil {
			return plan{}, err
		}
	}
	if !w.Removes {
		tag += "0 " // where PostgreSQL once gave the new row's OID
	}
	reads := false
	root.Walk(func(n *physical.Node) {
		_, scans := n.Op.(*physical.Scan)
		reads = reads || scans
	})
	return plan{w.ReturningColumns, func(x *execution) (string, error) {
		if err := x.mayWrite(command); err != nil {
			return "", err
		}
		if reads {
			if err := x.enter(w.Table, root); err != nil {
				return "", err
			}
		}
		affected, err := apply(x, w, root)
		if err == nil {
			err = x.enforce()
		}
		if err != nil {
			return "", x.withoutValues(err, w.Table)
		}
		count, err := x.returning(w, affected)
		return tag + strconv.Itoa(count), err
	}}, nil
}

// enter waits for whoever has locked a whole table, so that a statement reads what they wrote before it writes there.
func (x *execution) enter(table *catalog.Object, root *physical.Node) error {
	if err := x.block.LockTable(x.ctx, table, locks.RowExclusive, txn.Wait); err != nil {
		return err
	}
	return x.advance(root)
}

// writer applies a statement to its table, and returns the rows that RETURNING reads.
type writer func(*execution, *bind.Write, *physical.Node) (affected []*batch.Batch, _ error)

// write is the writer of a statement with no ON CONFLICT.
func (x *execution) write(w *bind.Write, root *physical.Node) ([]*batch.Batch, error) {
	for {
		change, affected, err := x.collect(w, root)
		if err == nil {
			err = x.block.Write(x.ctx, change)
		}
		if !errors.Is(err, txn.ErrOvertaken) {
			return affected, err
		}
		if err := x.advance(root); err != nil {
			return nil, err
		}
	}
}

// upserter plans ON CONFLICT.
func (p *planning) upserter(w *bind.Write) (writer, error) {
	conflict := w.Conflict
	var update *physical.Node
	if conflict.Update != nil {
		update = p.oneShot(conflict.Update.Rows)
	}
	return func(x *execution, w *bind.Write, root *physical.Node) ([]*batch.Batch, error) {
		proposed, _, err := x.collect(w, root)
		if err != nil {
			return nil, err
		}
		on := txn.OnConflict{Arbitrates: conflict.Arbitrates}
		if update != nil {
			on.Update = func(pairs *batch.Batch) (txn.Change, error) {
				x.supplied = map[*catalog.Object]*batch.Batch{conflict.Pairs: pairs}
				change, _, err := x.collect(conflict.Update, update)
				return change, err
			}
		}
		return x.block.Upsert(x.ctx, proposed, on)
	}, conflict.Check(p.catalog.UniqueKeys(w.Table))
}

// collect reads all that a statement changes before any of it is written, so that it never sees its own rows.
func (x *execution) collect(w *bind.Write, root *physical.Node) (_ txn.Change, affected []*batch.Batch, _ error) {
	change, width := txn.Change{Table: w.Table, Env: x.env}, len(w.Table.Columns)
	generate, err := x.generator(w.Table)
	if err != nil {
		return change, nil, err
	}
	var seen txn.RowSet
	memory := x.memory.Hold()
	defer memory.Release()
	err = x.query(root, func(b *batch.Batch) error {
		if w.Joined {
			b = seen.Add(w.Table, b)
		}
		for rows := range b.Unrolled {
			if err := memory.Add(rows.Bytes()); err != nil {
				return err
			}
			n, columns := rows.Len(), rows.Columns
			if w.Removes {
				change.Removed = append(change.Removed, batch.New(n, columns[:width]...))
			}
			if w.Removes && w.Adds {
				columns = columns[width:]
			}
			if w.Adds {
				added, err := generate(batch.New(n, columns...))
				if err != nil {
					return err
				}
				columns = added.Columns
				change.Added = append(change.Added, batch.New(n, columns[:min(width, len(columns))]...))
			}
			affected = append(affected, batch.New(n, columns...))
		}
		return nil
	})
	change.Read = x.now.Epoch()
	return change, affected, err
}

func (x *execution) returning(w *bind.Write, affected []*batch.Batch) (count int, _ error) {
	program, err := expr.Compile(x.env, w.Returning...)
	for _, rows := range affected {
		if count += rows.Len(); err == nil && w.Returning != nil && rows.Len() > 0 {
			if rows, err = program.Project(rows); err == nil {
				err = x.emit(rows)
			}
		}
	}
	return count, err
}
