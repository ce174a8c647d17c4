// Package bind gives a parsed statement its meaning: it resolves names against the catalog, types every
// expression by PostgreSQL's rules, and returns a logical plan or a definition for the catalog.
//
// Every error that can be found without reading data is found here, with its position.
package bind

import (
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/enum"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Names finds relations and functions for the binder, by the session's search path.
type Names interface {
	// Relation returns a table, source, view, sink or system relation, and the name of its schema.
	Relation(name *pg.RangeVar) (relation *catalog.Object, schema string, err error)
	// Functions returns the users' functions that a name can mean, those of earlier schemas first.
	Functions(name *pg.RangeVar) ([]*catalog.Object, error)
	// Type returns a type that a user has defined.
	Type(name *pg.RangeVar) (*catalog.Object, error)
	// TypeName returns how a kind is written.
	TypeName(types.Kind) string
	enum.Session
	// Within returns the names that a stored definition saw when it was created.
	Within(definition *catalog.Object) Names
	// Allow fails unless whoever the names are looked up for has one of some privileges on an object.
	Allow(*catalog.Object, catalog.Privileges) error
	// Use returns how an object that was found is known.
	Use(o *catalog.Object) catalog.Use
}

// Binder binds one statement.
type Binder struct {
	names Names
	zone  *time.Location
	ids   *logical.IDs
	// Parameters holds the types of $1, $2 and so on. Binding infers those that are unknown or missing.
	Parameters []types.Kind
	// AcceptParameters is false where the protocol cannot supply any.
	AcceptParameters bool
	// Unchecked asks for no privileges. They are for whoever reads a plain view or calls a function.
	Unchecked bool
	// standing names the kind of object being defined, if the query is to be kept fresh.
	standing catalog.Kind
	// generating is set within the expression of a generated column.
	generating bool
	// keepingRegs is set within a default or a check. See keepRegs.
	keepingRegs bool
	ctes        *cte
	// comparing counts the comparisons around the expression being bound.
	comparing int
	// outer is the clause that encloses the query being bound, whose names that query can also see.
	outer      *site
	subqueries []*logical.Subquery
	// written holds the subqueries that may be written again.
	written  map[writtenSubquery]*expr.Expr
	inlining inlining
	used     complexity
}

// New returns a binder that reads times with no zone in the given one.
func New(names Names, zone *time.Location) *Binder {
	return &Binder{names: names, zone: zone, ids: &logical.IDs{}, written: map[writtenSubquery]*expr.Expr{}}
}

// Query binds a query to be answered once.
func (b *Binder) Query(stmt *pg.SelectStmt) (logical.Query, error) {
	r, err := b.typedQuery(stmt)
	return b.finish(r), err
}

func (b *Binder) finish(r relation) logical.Query {
	return logical.Query{Root: r.node, Columns: r.columns, IDs: b.ids, Subqueries: b.subqueries}
}

// relation is a bound query: a plan, and which of its columns the query returns under what names.
type relation struct {
	node    logical.Node
	columns []logical.Column
}

// at gives an error the position of the syntax that caused it, unless it has one.
func at(err error, location int32) error {
	if err == nil {
		return nil
	}
	return pgerr.From(err).At(location)
}

// words returns the parts of a dotted name.
func words(nodes []*pg.Node) []string {
	parts := make([]string, len(nodes))
	for i, n := range nodes {
		parts[i] = n.GetString_().GetSval()
	}
	return parts
}

// builtinName returns the name of a function, operator or type, which may be qualified by pg_catalog.
func builtinName(nodes []*pg.Node, location int32) (string, error) {
	parts := words(nodes)
	if len(parts) > 2 || len(parts) == 2 && parts[0] != "pg_catalog" {
		return "", pgerr.New(pgerr.UndefinedObject, "schema %q has no function, operator or type named %q",
			parts[len(parts)-2], parts[len(parts)-1]).At(location)
	}
	return parts[len(parts)-1], nil
}

// locationOf returns where a piece of syntax starts, or −1.
func locationOf(n *pg.Node) int32 {
	if n.GetNode() == nil {
		return -1
	}
	if operation := n.GetAExpr(); operation.GetLexpr() != nil {
		return locationOf(operation.Lexpr)
	}
	message := n.ProtoReflect()
	inner := message.Get(message.WhichOneof(message.Descriptor().Oneofs().Get(0))).Message().Interface()
	if located, ok := inner.(interface{ GetLocation() int32 }); ok {
		return located.GetLocation()
	}
	return -1
}

// refusal is a piece of syntax that is not supported, if it is present.
type refusal struct {
	present bool
	what    string
}

func refuse(location int32, refusals ...refusal) error {
	for _, r := range refusals {
		if r.present {
			return pgerr.Unsupported("%s", r.what).At(location)
		}
	}
	return nil
}
