package engine

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// createIndex runs CREATE INDEX. CONCURRENTLY changes nothing: only a unique index ever holds up writers.
func (x *execution) createIndex(stmt *pg.IndexStmt) (string, error) {
	const tag = "CREATE INDEX"
	if err := x.mayWrite(tag); err != nil {
		return "", err
	}
	if stmt.Concurrent && x.block.explicit {
		return "", pgerr.New(pgerr.ActiveTransaction, "CREATE INDEX CONCURRENTLY cannot run inside a transaction block")
	}
	relation, _, err := x.Relation(stmt.Relation)
	if err == nil {
		err = x.actor().NeedOwner(relation)
	}
	if err == nil && !x.catalog.IsTemporary(relation) {
		err = x.actor().Need(x.catalog.Object(relation.Parent), catalog.Create)
	}
	if err != nil {
		return "", err
	}
	definition, err := bind.IndexOn(stmt, relation)
	if err != nil {
		return "", err
	}
	if stmt.IfNotExists && x.catalog.Taken(relation.Parent, stmt.Idxname) {
		return tag, x.skipIf(true, duplicateRelation(stmt.Idxname))
	}
	index, err := x.addIndex(relation, definition)
	if err != nil || !definition.Unique || relation.IsDerived() {
		return tag, err
	}
	return tag, x.block.ProveUnique(x.ctx, relation, index, x.Zone())
}

// addIndex defines an index, which is built at commit.
func (x *execution) addIndex(relation *catalog.Object, definition bind.Index) (_ *catalog.Object, err error) {
	taken := func(name string) bool { return x.catalog.Taken(relation.Parent, name) }
	name := definition.Name
	if name == "" {
		label := "idx"
		if definition.Constraint {
			label = "key"
		}
		name = catalog.ChooseName(relation.Name, relation.NamesOf(definition.Columns), label, taken)
	} else if taken(name) {
		return nil, duplicateRelation(name)
	}
	index := x.engine.newObject(catalog.Index, relation.Parent, name)
	index.SQL, index.Zone, index.Inputs = x.statement.Text, relation.Zone, []catalog.ID{relation.ID}
	index.Indexing, index.Inlined = &definition.Indexing, []*catalog.Object{relation}
	index.Layout = catalog.Layout{Key: slices.Clone(definition.Columns), Orders: definition.Orders}
	if index.Plan, err = physical.Encode(physical.Index(index, relation)); err != nil {
		return nil, err
	}
	return index, x.add(index)
}

func (x *execution) dropIndexes(stmt *pg.DropStmt) (string, error) {
	var targets []*catalog.Object
	for _, n := range stmt.Objects {
		index, err := x.indexToDrop(bind.RelationName(n.GetList().GetItems()))
		if pgerr.Is(err, pgerr.UndefinedObject) {
			err = x.skipIf(stmt.MissingOk, pgerr.From(err))
		} else {
			targets = append(targets, index)
		}
		if err != nil {
			return "", err
		}
	}
	return x.drop(catalog.Index, targets, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
}

func (n names) indexToDrop(name *pg.RangeVar) (*catalog.Object, error) {
	index, err := n.relationOfKind(name, catalog.Index)
	if err == nil && index.Indexing.Constraint {
		return nil, requiredIndex(index.Name, n.catalog.Object(index.Inputs[0]))
	}
	if !pgerr.Is(err, pgerr.UndefinedTable) {
		return index, err
	}
	schemas, _ := n.schemasFor(name) // the search above would have failed
	for _, schema := range schemas {
		if table := n.catalog.KeyOwner(schema.ID, name.Relname); table != nil {
			return nil, requiredIndex(name.Relname, table)
		}
	}
	return nil, pgerr.New(pgerr.UndefinedObject, "index %q does not exist", name.Relname)
}

func requiredIndex(name string, table *catalog.Object) error {
	return pgerr.New(pgerr.DependentObjectsStillExist,
		"cannot drop index %s because constraint %s on %s requires it", name, name, table)
}
