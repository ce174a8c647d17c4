package engine

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// reshape gives a table other columns or another key, and any new sequences that those need. It is replaced as a view
// would be, by a version into which the transaction writes all its rows. In the columns that its dependents read, the
// difference is then just what the transaction has changed.
func (x *execution) reshape(old, table *catalog.Object, sequences []*catalog.Object) (err error) {
	if old.Watermark != nil {
		return pgerr.Unsupported("changing the columns or the primary key of a table with a watermark").
			Detailf("Its rows would be judged late a second time.")
	}
	if table.Plan, err = physical.Encode(physical.Table(table)); err != nil {
		return err
	}
	memory := x.memory.Hold()
	defer memory.Release()
	var rows []*batch.Batch
	if err := x.block.Vacate(x.ctx, old, func(b *batch.Batch) error {
		rows = append(rows, b)
		return memory.Add(b.Bytes())
	}); err != nil {
		return err
	}
	r := &replacing{execution: x, draft: x.catalog, versions: map[catalog.ID]version{}}
	r.rebuild(old, table)
	r.change.Added = append(r.change.Added, sequences...)
	moves := r.versions[old.ID].moves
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
	if rows, err = x.convert(rows, old, table, moves); err != nil {
		return err
	}
	return x.block.Write(x.ctx, txn.Change{Table: table, Added: rows, Env: x.env, Existing: true})
}

// convert gives rows the columns of a table's next version.
func (x *execution) convert(rows []*batch.Batch, old, table *catalog.Object, moves []int) ([]*batch.Batch, error) {
	values := make([]*expr.Expr, len(table.Columns))
	for position, c := range table.Columns {
		if from := slices.Index(moves, position); from >= 0 {
			values[position] = bind.Relabelled(expr.Ref(from, old.Columns[from].Type))
		} else {
			values[position] = cmp.Or(c.Default, expr.Null(c.Type))
		}
	}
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

func (x *execution) dropColumn(old *catalog.Object, position int, cascade bool) error {
	part := "column " + old.Columns[position].Name + " of " + old.String()
	if err := x.dropReferences(old, part, cascade, func(r catalog.Reference) bool {
		goesAnyway := r.Child.ID == old.ID && slices.Contains(r.Columns, position)
		return slices.Contains(r.Key.Columns, position) && !goesAnyway
	}); err != nil {
		return err
	}
	if err := x.amend(x.catalog.Object(old.ID), func(o *catalog.Object) {
		o.ForeignKeys = slices.DeleteFunc(slices.Clone(o.ForeignKeys), func(fk catalog.ForeignKey) bool {
			return slices.Contains(fk.Columns, position)
		})
	}); err != nil {
		return err
	}
	old, err := x.releaseSequences(x.catalog.Object(old.ID), position, cascade)
	if err != nil {
		return err
	}
	table := *old
	table.Uses = nil
	if err := cmp.Or(bind.RemoveColumn(&table, position), x.useSequences(&table, nil)); err != nil {
		return err
	}
	var indexes, readers []*catalog.Object
	for _, o := range x.catalog.Dependents(old) {
		if !o.Mentions(old.ID) {
			continue
		}
		switch read, err := x.columnsRead(o, old); {
		case err != nil:
			return err
		case !slices.Contains(read, position):
		case o.Kind == catalog.Index:
			indexes = append(indexes, o)
		case !cascade:
			name := old.Columns[position].Name
			return pgerr.New(pgerr.DependentObjectsStillExist,
				"cannot drop column %s of %s because other objects depend on it", name, old).
				Detailf("%s depends on column %s of %s", o, name, old).
				Hintf("Use DROP ... CASCADE to drop the dependent objects too.")
		default:
			readers = append(readers, o)
		}
	}
	readers = append(readers, x.catalog.Dependents(readers...)...)
	for _, o := range readers {
		if o.Kind != catalog.Index {
			x.notice(pgerr.New(pgerr.SuccessfulCompletion, "drop cascades to %s", o))
		}
	}
	if err := x.dropParts(append(indexes, readers...)...); err != nil {
		return err
	}
	return x.reshape(old, &table, nil)
}

// releaseSequences takes away a column's default, and those of others that draw from the sequences that it owns. It
// returns the table as that leaves it.
func (x *execution) releaseSequences(old *catalog.Object, position int, cascade bool) (*catalog.Object, error) {
	table := *old
	table.Columns, table.Uses = slices.Clone(old.Columns), nil
	table.Columns[position].Default = nil
	if err := x.useSequences(&table, nil); err != nil {
		return nil, err
	}
	if err := x.redefine(old, &table); err != nil {
		return nil, err
	}
	owned := slices.DeleteFunc(x.catalog.OwnedSequences(old), func(o *catalog.Object) bool {
		return o.Sequencing.Column != position
	})
	err := x.dropDefaults(owned, cascade)
	return x.catalog.Object(old.ID), err
}
