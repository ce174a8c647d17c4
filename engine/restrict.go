package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// restricted is names under restrict_nonsystem_relation_kind, with which pg_dump makes sure that what it takes for a
// table runs nobody's query.
type restricted struct{ names }

// Allow implements bind.Names.
func (r restricted) Allow(o *catalog.Object, wanted catalog.Privileges) error {
	switch {
	case o.Kind == catalog.PlainView && r.settings.RestrictsViews:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "access to non-system view %q is restricted", o.Name)
	case o.Kind == catalog.Source && r.settings.RestrictsSources:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "access to non-system foreign table is restricted")
	}
	return r.names.Allow(o, wanted)
}

// createCheckedFunction owns up that a body is bound at once, whatever check_function_bodies says.
func (x *execution) createCheckedFunction(stmt *pg.CreateFunctionStmt) (string, error) {
	tag, err := x.createFunction(stmt)
	if x.settings.DefersBodies && (pgerr.Is(err, pgerr.UndefinedTable) || pgerr.Is(err, pgerr.UndefinedColumn) ||
		pgerr.Is(err, pgerr.UndefinedFunction)) {
		return "", pgerr.Unsupported("a function whose body is not yet valid").Detailf("%v.", err).At(x.statement.Offset).
			Hintf("Create what it uses first, even with check_function_bodies off.")
	}
	return tag, err
}
