package engine

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) dropRelations(stmt *parser.Drop) (string, error) {
	var targets []*catalog.Object
	for _, name := range stmt.Names {
		o, err := x.relationOfKind(name, catalog.Kind(stmt.Kind))
		if o == nil {
			err = x.skipIfMissing(stmt.IfExists, stmt.Kind, err)
		} else {
			targets = append(targets, o)
		}
		if err != nil {
			return "", err
		}
	}
	return x.drop(catalog.Kind(stmt.Kind), targets, stmt.Cascade)
}

// skipIfMissing is skipIf for the error of looking up an object of a kind.
func (x *execution) skipIfMissing(lenient bool, kind parser.ObjectKind, err error) error {
	missing := *pgerr.From(err)
	if missing.Code == pgerr.UndefinedTable {
		missing.Message = strings.Replace(missing.Message, "relation", string(kind), 1)
	} else if missing.Code != pgerr.UndefinedObject {
		return err
	}
	return x.skipIf(lenient, &missing)
}

func (x *execution) dropSchemas(stmt *pg.DropStmt) (string, error) {
	var targets []*catalog.Object
	for _, n := range stmt.Objects {
		name := n.GetString_().GetSval()
		if isSystemSchema(name) {
			return "", pgerr.New(
				pgerr.DependentObjectsStillExist,
				"cannot drop schema %s because it is required by the database system",
				name,
			)
		}
		if schema := x.catalog.Find(x.database.ID, name); schema != nil {
			targets = append(targets, schema)
			continue
		}
		missing := pgerr.New(pgerr.InvalidSchemaName, "schema %q does not exist", name)
		if err := x.skipIf(stmt.MissingOk, missing); err != nil {
			return "", err
		}
	}
	return x.drop(catalog.Schema, targets, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
}

func (x *execution) drop(kind catalog.Kind, targets []*catalog.Object, cascade bool) (tag string, _ error) {
	tag = "DROP " + strings.ToUpper(string(kind))
	if err := x.mayWrite(tag); err != nil {
		return "", err
	}
	for _, o := range targets {
		if err := x.mayDrop(o); err != nil {
			return "", err
		}
	}
	if err := x.dropTypedParts(targets, cascade); err != nil {
		return "", err
	}
	if err := x.dropDefaults(targets, cascade); err != nil {
		return "", err
	}
	dependents := x.catalog.Dependents(targets...)
	doomed := slices.Concat(targets, dependents)
	for _, o := range doomed {
		if o.Kind == catalog.Table && o.IsDerived() {
			doomed = append(doomed, x.catalog.Object(o.Inputs[0]))
		}
	}
	// An index goes with its relation, and a table's own source and sequences with the table, unasked and unmentioned.
	dependents = slices.DeleteFunc(
		dependents,
		func(o *catalog.Object) bool {
			return o.Kind == catalog.Index || o.Feeds != 0 || o.Sequencing != nil && o.Sequencing.Table != catalog.Root
		},
	)
	var lines []string
	for _, o := range dependents {
		lines = append(lines, dependency(o.String(), reasonToDrop(o, doomed).String(), cascade))
	}
	stranded := strandedBy(x.catalog, doomed)
	for _, r := range stranded {
		needed := r.Parent
		if kind == catalog.Index {
			needed = r.Key.Store
		}
		lines = append(lines, dependency(r.String(), needed.String(), cascade))
	}
	if len(lines) > 0 && kind != catalog.Database {
		if err := x.reportDependents(targets[0].String(), lines, cascade); err != nil {
			return "", err
		}
	}
	slices.SortFunc(doomed, catalog.ByCreation)
	x.block.Define(severing(stranded).Then(catalog.Change{Dropped: slices.Compact(doomed)}))
	return tag, nil
}

func dependency(dependent, needed string, cascade bool) string {
	if cascade {
		return "drop cascades to " + dependent
	}
	return dependent + " depends on " + needed
}

// reportDependents refuses to drop something for a list of dependency lines, or with CASCADE gives notice of them.
func (x *execution) reportDependents(target string, lines []string, cascade bool) error {
	switch detail := strings.Join(lines, "\n"); {
	case len(lines) == 0:
	case !cascade:
		return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", target).
			Detailf("%s", detail).Hintf("Use DROP ... CASCADE to drop the dependent objects too.")
	case len(lines) == 1:
		x.notice(pgerr.New(pgerr.SuccessfulCompletion, "%s", detail))
	default:
		x.notice(pgerr.New(pgerr.SuccessfulCompletion, "drop cascades to %d other objects", len(lines)).Detailf("%s", detail))
	}
	return nil
}

// reasonToDrop returns the doomed object that o depends on most directly.
func reasonToDrop(o *catalog.Object, doomed []*catalog.Object) *catalog.Object {
	for _, id := range o.Needs() {
		switch i := slices.IndexFunc(doomed, func(d *catalog.Object) bool { return d.ID == id }); {
		case i >= 0 && doomed[i].Feeds == o.ID:
			return reasonToDrop(doomed[i], doomed)
		case i >= 0:
			return doomed[i]
		}
	}
	return nil
}
