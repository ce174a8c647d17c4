package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// mentions reports whether a query names a relation anywhere.
func mentions(query *pg.SelectStmt, relation string) (found bool) {
	// The visitor returns no error.
	_ = protorange.Range(query.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			name, isName := message.Interface().(*pg.RangeVar)
			found = found || isName && name.Schemaname == "" && name.Relname == relation
		}
		return nil
	})
	return found
}

// recursion binds a CTE of the form base UNION [ALL] step, in which the step reads the CTE.
func (b *Binder) recursion(c *cte, query *pg.SelectStmt) (relation, error) {
	if b.standing != "" {
		return relation{}, pgerr.Unsupported("WITH RECURSIVE in a %s", b.standing).Hintf("Run it as a plain query.")
	}
	if query.SortClause != nil || query.LimitCount != nil || query.LimitOffset != nil {
		return relation{}, pgerr.Unsupported("ORDER BY, LIMIT or OFFSET in a recursive query")
	}
	if err := b.with(query.WithClause); err != nil {
		return relation{}, err
	}
	base, err := b.typedQuery(query.Larg)
	if err != nil {
		return base, err
	}
	recursive := &logical.Recursive{Base: base.node, Output: b.ids.Copy(base.columns), Distinct: !query.All}
	recursive.Table, recursive.Sources[0] = b.ids.New(c.Ctename, types.Type{}).ID, base.columns
	c.working = &logical.Working{Table: recursive.Table}
	defer func() { c.working = nil }()
	if c.working.Output, err = renamed(b.ids.Copy(base.columns), c.Ctename, words(c.Aliascolnames)); err != nil {
		return base, err
	}
	step, err := b.query(query.Rarg)
	if err != nil {
		return base, err
	}
	union, err := b.unite("UNION", draftOf(base.node, base.columns), step)
	if err != nil {
		return base, err
	}
	for i, overall := range union.Output {
		if first := base.columns[i].Type; overall.Type != first {
			return base, pgerr.New(
				pgerr.DatatypeMismatch,
				"recursive query %q column %d has type %s in non-recursive term but type %s overall",
				c.Ctename,
				i+1,
				first,
				overall.Type,
			).
				Hintf("Cast the output of the non-recursive term to the correct type.")
		}
	}
	recursive.Step, recursive.Sources[1] = union.Branches[1], union.Sources[1]
	return relation{recursive, recursive.Output}, checkStep(recursive.Step, c)
}

// checkStep refuses a step whose rows could shrink as the working table grows.
func checkStep(step logical.Node, c *cte) (err error) {
	readsWorking := func(n logical.Node) bool {
		return logical.Contains(n, func(n logical.Node) bool { return n == c.working })
	}
	logical.Walk(step, func(n logical.Node) {
		switch n := n.(type) {
		case *logical.Aggregate:
			if len(n.Calls) > 0 && readsWorking(n) {
				err = pgerr.New(pgerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
			}
		case *logical.Join:
			if n.Kind != logical.Inner && readsWorking(n.Right) || n.Kind == logical.Full && readsWorking(n.Left) {
				err = pgerr.New(
					pgerr.InvalidRecursion,
					"recursive reference to query %q must not appear within an outer join",
					c.Ctename,
				)
			}
		}
	})
	return err
}
