package system

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	sqlsystem "github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/types"
)

// Procedure is what has a row in pg_proc: one overload of a function.
type Procedure struct {
	OID       OID
	Name      string
	Arguments []types.Kind
	// Object is nil for a built-in function, which has the other fields.
	Object *catalog.Object

	doc                         string
	result                      []types.Column
	volatility                  kernel.Volatility
	isSet, aggregates, variadic bool
}

// Procedure returns the function with an OID.
func (d Directory) Procedure(oid OID) (Procedure, bool) {
	if o := d.ObjectOfKind(oid, catalog.Function); o != nil {
		return procedureOf(o), true
	}
	p, ok := builtinProcedures().byOID[oid]
	return p, ok
}

// ProceduresNamed returns the overloads of a name in a schema.
func (d Directory) ProceduresNamed(schema, name string) (found []Procedure) {
	if own := FindIn("", schema); own != nil {
		return slices.DeleteFunc(slices.Clone(builtinProcedures().byName[name]),
			func(p Procedure) bool { return p.Schema() != OIDOf(own) })
	}
	if parent := d.Catalog.Find(d.Database.ID, schema); parent != nil {
		for _, o := range d.Catalog.Functions(parent.ID, name) {
			found = append(found, procedureOf(o))
		}
	}
	return found
}

// Schema returns the OID of the function's schema.
func (p Procedure) Schema() OID {
	switch {
	case p.Object != nil:
		return OID(p.Object.Parent)
	case sqlsystem.IsInSchema(p.Name):
		return SchemaOID
	}
	return PGCatalogOID
}

func procedureOf(o *catalog.Object) Procedure {
	p := Procedure{OID: OIDOf(o), Name: o.Name, Object: o, result: o.Visible(), isSet: o.Routine.Set, doc: o.Comment}
	p.aggregates = o.Routine.IsAggregate()
	for _, argument := range o.Routine.Arguments {
		p.Arguments = append(p.Arguments, argument.Kind)
	}
	return p
}

type procedureList struct {
	all    []Procedure
	byOID  map[OID]Procedure
	byName map[string][]Procedure
}

func (l *procedureList) add(p Procedure) {
	// Operators, and the functions that only syntax calls, have no such name.
	if strings.ContainsFunc(p.Name, isNotInName) {
		return
	}
	identity := p.Name
	for _, kind := range p.Arguments {
		identity += fmt.Sprint(" ", functions.DeclaredOID(kind))
	}
	p.OID = builtinOID(identity)
	l.all, l.byOID[p.OID], l.byName[p.Name] = append(l.all, p), p, append(l.byName[p.Name], p)
}

var builtinProcedures = sync.OnceValue(func() *procedureList {
	l := &procedureList{byOID: map[OID]Procedure{}, byName: map[string][]Procedure{}}
	for _, f := range functions.All() {
		for _, o := range f.Overloads {
			l.add(Procedure{
				Name: f.Name, Arguments: o.Args, doc: f.Doc, result: kernel.Lone(o.Result), volatility: f.Volatility,
				variadic: o.Variadic,
			})
		}
	}
	for _, f := range functions.AllSets() {
		for _, o := range f.Overloads {
			l.add(Procedure{Name: f.Name, Arguments: o.Args, doc: f.Doc, result: o.Columns, isSet: true})
		}
	}
	for _, f := range aggregate.Funcs {
		for _, o := range f.Overloads {
			l.add(Procedure{Name: f.Name, Arguments: o.Args, doc: f.Doc, result: kernel.Lone(o.Result), aggregates: true})
		}
	}
	// Drivers know an array type by this being its typinput.
	l.add(Procedure{Name: arrayInput, doc: "Reads an array from text.", result: kernel.Lone(kernel.AnyArray)})
	return l
})

const arrayInput = "array_in"

func isNotInName(r rune) bool { return r != '_' && !unicode.IsLower(r) && !unicode.IsDigit(r) }
