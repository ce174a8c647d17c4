package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/maths"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// sample binds TABLESAMPLE. There are no pages for SYSTEM to choose, so it chooses rows, as BERNOULLI does.
func (b *Binder) sample(n *pg.RangeTableSample) (input, error) {
	method, err := builtinName(n.Method, n.Location)
	switch {
	case err != nil:
		return input{}, err
	case method != "system" && method != "bernoulli":
		return input{}, pgerr.New(pgerr.UndefinedObject, "tablesample method %s does not exist", method).At(n.Location)
	case len(n.Args) != 1:
		return input{}, pgerr.New(pgerr.InvalidTablesampleArgument,
			"tablesample method %s requires 1 argument, not %d", method, len(n.Args)).At(n.Location)
	case n.Repeatable != nil:
		return input{}, pgerr.Unsupported("REPEATABLE").At(locationOf(n.Repeatable)).
			Hintf("Filter on a hash of the key, such as md5(id::text) < '1'.")
	}
	in, err := b.namedRelation(n.Relation.GetRangeVar())
	if err != nil {
		return in, err
	}
	percentage, err := b.in(scope{}, "TABLESAMPLE").expr(n.Args[0])
	if err == nil {
		percentage, err = b.coerce(percentage, types.Float4.Type(), kernel.Assignment)
	}
	if err != nil {
		return in, at(err, locationOf(n.Args[0]))
	}
	chosen, err := b.function(maths.Sample, percentage)
	in.node = logical.Where(in.node, chosen)
	return in, at(err, n.Location)
}
