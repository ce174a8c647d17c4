// Package privilege declares the functions that ask what a role may do.
package privilege

import (
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Session is what these functions need of a kernel.Session.
type Session interface {
	// Answer may return kernel.ErrNull, for an OID that nothing has.
	Answer(Question) (bool, error)
}

// About is the kind of thing that a function asks about, as its name spells it.
type About string

// The kinds.
const (
	Table     About = "table"
	AnyColumn About = "any_column"
	Column    About = "column"
	Sequence  About = "sequence"
	Schema    About = "schema"
	Database  About = "database"
	Function  About = "function"
	Type      About = "type"
	Role      About = "role"
)

// Question asks whether a role has any of some privileges, which are parted by commas.
type Question struct {
	About About
	// Role is nil for the current one, and Column unless the question is about one.
	Role, Object, Column *Ref
	Privileges           string
}

// Ref gives something by its name or, if Numbered is set, by its OID or number.
type Ref struct {
	Name     string
	Number   uint32
	Numbered bool
}

func refOf(d types.Datum) *Ref {
	switch d.Kind {
	case types.OIDKind:
		return &Ref{Number: binary.LittleEndian.Uint32([]byte(d.Stored)), Numbered: true}
	case types.Int2:
		return &Ref{Number: uint32(binary.LittleEndian.Uint16([]byte(d.Stored))), Numbered: true}
	}
	return &Ref{Name: d.Stored}
}

// Funcs lists the family.
var Funcs = []kernel.Func{
	inquiry(Table, "a table, view or source"),
	inquiry(AnyColumn, "a relation, and so on its columns"),
	inquiry(Column, "a column, by having it on the relation"),
	inquiry(Sequence, "a sequence"),
	inquiry(Schema, "a schema"),
	inquiry(Database, "a database"),
	inquiry(Function, "a function"),
	inquiry(Type, "a type"),
	{
		Name: "pg_has_role", Volatility: kernel.Stable, Overloads: overloads(Role),
		Doc:      "Whether a role, by default the current one, is a `MEMBER` of another, or has the `USAGE` of its rights.",
		Examples: []kernel.Example{{SQL: "pg_has_role(NULL::name, 'MEMBER')", Result: "NULL"}},
	},
}

func inquiry(about About, subject string) kernel.Func {
	name, arguments := "has_"+string(about)+"_privilege", "(NULL::text, 'x')"
	if about == Column {
		arguments = "(NULL::text, 'x', 'x')"
	}
	return kernel.Func{
		Name: name, Volatility: kernel.Stable, Overloads: overloads(about),
		Doc:      "Whether a role, by default the current one, has any of some privileges on " + subject + ".",
		Examples: []kernel.Example{{SQL: name + arguments, Result: "NULL"}},
	}
}

// overloads takes the role, if any, and the object each by name or by OID.
func overloads(about About) (all []kernel.Overload) {
	named, columns := types.Text, [][]types.Kind{nil}
	switch about {
	case Role:
		named = types.NameKind
	case Column:
		columns = [][]types.Kind{{types.Text}, {types.Int2}}
	}
	for _, role := range [][]types.Kind{nil, {types.NameKind}, {types.OIDKind}} {
		for _, object := range []types.Kind{named, types.OIDKind} {
			for _, column := range columns {
				args := slices.Concat(role, []types.Kind{object}, column, []types.Kind{types.Text})
				all = append(all, kernel.PerCall(func(call kernel.Call) kernel.Overload {
					return kernel.StrictRowwise(asking(call, about, role != nil), types.Bool, args...)
				}))
			}
		}
	}
	return all
}

func asking(call kernel.Call, about About, namesRole bool) kernel.RowBody {
	return func(out *batch.Builder, args []types.Datum) error {
		q := Question{About: about, Privileges: args[len(args)-1].Stored}
		if namesRole {
			q.Role, args = refOf(args[0]), args[1:]
		}
		if q.Object = refOf(args[0]); about == Column {
			q.Column = refOf(args[1])
		}
		has, err := call.Session.(Session).Answer(q)
		if err == nil {
			batch.Append(out, has)
		}
		return err
	}
}
