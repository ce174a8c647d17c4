package engine

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) dropSequences(stmt *pg.DropStmt) (string, error) {
	var targets []*catalog.Object
	for _, n := range stmt.Objects {
		o, err := x.relationOfKind(bind.RelationName(n.GetList().GetItems()), catalog.Sequence)
		switch {
		case o == nil:
			err = x.skipIfMissing(stmt.MissingOk, parser.ObjectKind(catalog.Sequence), err)
		case err == nil && x.catalog.IsIdentitySequence(o):
			table := x.catalog.Object(o.Sequencing.Table)
			err = pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s because column %s of %s requires it",
				o, table.Columns[o.Sequencing.Column].Name, table)
		default:
			targets = append(targets, o)
		}
		if err != nil {
			return "", err
		}
	}
	return x.drop(catalog.Sequence, targets, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
}

// dropDefaults takes from the tables that outlive a DROP each default that names a sequence which does not. Otherwise
// the whole table would count as a dependent.
func (x *execution) dropDefaults(targets []*catalog.Object, cascade bool) error {
	goes := func(id catalog.ID) bool { return x.goesWith(targets, x.catalog.Object(id)) }
	var lines []string
	for _, old := range x.catalog.All() {
		isLost := func(use catalog.Use) bool { return x.catalog.Object(use.ID).Sequencing != nil && goes(use.ID) }
		if old.Kind != catalog.Table || goes(old.ID) || !slices.ContainsFunc(old.Uses, isLost) {
			continue
		}
		table := *old
		table.Columns = slices.Clone(old.Columns)
		table.Uses = slices.DeleteFunc(slices.Clone(old.Uses), func(use catalog.Use) bool {
			return x.catalog.Object(use.ID).Sequencing != nil
		})
		for i, column := range old.Columns {
			named := column.Sequences()
			if lost := slices.IndexFunc(named, goes); lost >= 0 {
				table.Columns[i].Default = nil
				lines = append(lines, defaultLine(old, column, x.catalog.Object(named[lost]), cascade))
			}
		}
		if !cascade {
			continue
		}
		if err := x.useSequences(&table, nil); err != nil {
			return err
		}
		if err := x.redefine(old, &table); err != nil {
			return err
		}
	}
	return x.reportDefaults(targets, lines, cascade)
}

// reportDefaults is reportDependents for a DROP, which may have found no targets.
func (x *execution) reportDefaults(targets []*catalog.Object, lines []string, cascade bool) error {
	if lines == nil {
		return nil
	}
	return x.reportDependents(targets[0].String(), lines, cascade)
}

// goesWith reports whether a table or sequence is among the targets of a DROP, inside one, or owned by one.
func (n names) goesWith(targets []*catalog.Object, o *catalog.Object) bool {
	return o != nil && (slices.Contains(targets, o) || n.goesWith(targets, n.catalog.Object(o.Parent)) ||
		o.Sequencing != nil && n.goesWith(targets, n.catalog.Object(o.Sequencing.Table)))
}

func defaultLine(table *catalog.Object, column catalog.Column, sequence *catalog.Object, cascade bool) string {
	subject := fmt.Sprintf("default value for column %s of %s", column.Name, table)
	return dependency(subject, sequence.String(), cascade)
}
