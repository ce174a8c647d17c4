package engine

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// reshape gives a table other columns or another key, and any new sequences that those need. It is replaced as a view
// would be, by a version into which the transaction writes all its rows. In the columns that its dependents read, the
// difference is then just what the transaction has changed.
func (x *execution) reshape(old, table *catalog.Object, sequences []*catalog.Object) error {
	return x.rewrite(old, table, sequences, nil)
}

// rewrite is reshape with a conversion, which may be nil.
func (x *execution) rewrite(old, table *catalog.Object, sequences []*catalog.Object, c *conversion) (err error) {
	if old.Watermark != nil {
		if err := mayRewriteTimed(old, table, c); err != nil {
			return err
		}
		table.Layout.Key, table.Layout.Orders = table.Keys[0], nil // The plan puts a retention's time first again.
	}
	if table.Plan, err = physical.Encode(physical.Table(table)); err != nil {
		return err
	}
	memory := x.memory.Hold()
	defer memory.Release()
	var rows []*batch.Batch
	unjudged, err := x.block.Vacate(x.ctx, old, func(b *batch.Batch) error {
		rows = append(rows, b)
		return memory.Add(b.Bytes())
	})
	if err != nil {
		return err
	}
	r := x.replacing()
	r.rebuild(old, table)
	if table.Succession != nil && table.Watermark != nil {
		// The transaction's own rows come after the swap, and those that a retention takes meanwhile are no news.
		table.Succession.Silent = true
	}
	r.change.Added = append(r.change.Added, sequences...)
	moves := r.versions[old.ID].moves
	if c != nil {
		// To the difference a column of another type is a new one, but its indexes and sequences follow it.
		moves[c.position] = c.position
	}
	for _, owned := range x.catalog.OwnedSequences(old) {
		sequence, sequencing := *owned, *owned.Sequencing
		if sequencing.Column, sequence.Sequencing = moves[sequencing.Column], &sequencing; sequencing.Column != catalog.Gone {
			r.alter(owned, &sequence)
		} else {
			r.change.Dropped = append(r.change.Dropped, owned)
		}
	}
	if err := cmp.Or(r.finish(old), x.catchUpDefinitions()); err != nil {
		return err
	}
	judged := len(rows)
	rows, err = x.convert(append(rows, unjudged...), stillToGenerate(table, moves), nextRow(old, table, moves, c))
	if err != nil {
		return err
	}
	return x.block.Refill(x.ctx, table, x.env, rows[:judged], rows[judged:])
}

// mayRewriteTimed refuses what would change a table's key or its watermark, or the rows that its dependents have had.
func mayRewriteTimed(old, table *catalog.Object, c *conversion) error {
	switch {
	case old.KeyName != table.KeyName || old.Columns[old.Keys[0][0]].Hidden != table.Columns[table.Keys[0][0]].Hidden:
		return pgerr.Unsupported("changing the primary key of a table with a watermark")
	case c != nil && (bind.TimeNeeds(old, c.position) || slices.Contains(old.Layout.Key, c.position)):
		return pgerr.Unsupported("changing the type of a key or event time in a table with a watermark")
	case c == nil && len(old.Columns) == len(table.Columns):
		return pgerr.Unsupported("changing the values in a table with a watermark").
			Detailf("Its views rely on its rows staying as they are.")
	}
	return nil
}

// nextRow computes a row of a table's next version from one of the last. It leaves out a row number that is new.
func nextRow(old, table *catalog.Object, moves []int, converted *conversion) (values []*expr.Expr) {
	for position, c := range table.Columns {
		switch from := slices.Index(moves, position); {
		case converted != nil && converted.position == position:
			values = append(values, converted.value)
		case from >= 0:
			values = append(values, bind.Relabelled(expr.Ref(from, old.Columns[from].Type)))
		case !c.Hidden:
			values = append(values, cmp.Or(c.Default, expr.Null(c.Type)))
		}
	}
	return values
}

// stillToGenerate returns a table in which only the new columns are generated. A proctime() must stay what it was.
func stillToGenerate(table *catalog.Object, moves []int) *catalog.Object {
	fresh := *table
	fresh.Columns = slices.Clone(table.Columns)
	for _, position := range moves {
		if position != catalog.Gone {
			fresh.Columns[position].Generated = nil
		}
	}
	return &fresh
}

// convert gives rows the columns of a table's next version.
func (x *execution) convert(rows []*batch.Batch, table *catalog.Object, values []*expr.Expr) ([]*batch.Batch, error) {
	program, err := expr.Compile(x.env, values...)
	if err != nil {
		return nil, err
	}
	generate, err := x.generator(table)
	for i := 0; i < len(rows) && err == nil; i++ {
		if rows[i], err = program.Project(rows[i]); err == nil {
			rows[i], err = generate(rows[i])
		}
	}
	return rows, err
}
