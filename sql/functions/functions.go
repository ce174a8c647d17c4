// Package functions gathers every family of functions, operators, casts and aggregates, and chooses among
// their overloads by PostgreSQL's rules (chapter 10 of its manual).
//
// The binder resolves a name and the kinds of the arguments to one overload, and the plan stores that
// overload's signature. Lookup later turns the signature back into code, so adding an overload never
// changes what a stored plan runs. Everything here is safe for concurrent use, and results are shared:
// callers must not change them.
//
// A new family is a package that exports Funcs, Casts or Sets, and a line in families.
package functions

import (
	"sync"

	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/array"
	"github.com/millrace-db/millrace/sql/functions/binary"
	"github.com/millrace-db/millrace/sql/functions/catalogtype"
	"github.com/millrace-db/millrace/sql/functions/datetime"
	"github.com/millrace-db/millrace/sql/functions/enum"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/maths"
	"github.com/millrace-db/millrace/sql/functions/numfmt"
	"github.com/millrace-db/millrace/sql/functions/privilege"
	"github.com/millrace-db/millrace/sql/functions/sequence"
	"github.com/millrace-db/millrace/sql/functions/series"
	"github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/functions/text"
	"github.com/millrace-db/millrace/sql/types"
)

// families are in the order of the reference.
var families = []struct {
	title string
	funcs []kernel.Func
	casts []kernel.Cast
	sets  []kernel.SetFunc
}{
	{title: "Numbers", funcs: maths.Funcs, casts: maths.Casts},
	{title: "Strings", funcs: text.Funcs, sets: text.Sets},
	{title: "Padded strings", funcs: binary.CharFuncs, casts: binary.CharCasts},
	{title: "Binary strings", funcs: binary.Funcs},
	{title: "UUIDs", funcs: binary.UUIDFuncs},
	{title: "Formatting numbers", funcs: numfmt.Funcs},
	{title: "Dates and times", funcs: datetime.Funcs, casts: datetime.Casts},
	{title: "JSON", funcs: jsonb.Funcs, casts: jsonb.Casts, sets: jsonb.Sets},
	{title: "Arrays and rows", funcs: array.Funcs, sets: array.Sets},
	{title: "Enums", funcs: enum.Funcs},
	{title: "Types of the catalogs", funcs: catalogtype.Funcs, casts: catalogtype.Casts},
	{title: "Sampling", funcs: maths.SampleFuncs},
	{title: "Series", sets: series.Sets},
	{title: "Advisory locks", funcs: system.AdvisoryFuncs},
	{title: "Sequences", funcs: sequence.Funcs},
	{title: "The catalog", funcs: system.CatalogFuncs, sets: system.CatalogSets},
	{title: "Privileges", funcs: privilege.Funcs},
	{title: "The search path", funcs: system.PathFuncs},
	{title: "Settings and other sessions", funcs: system.ControlFuncs},
	{title: "The session", funcs: system.Funcs},
}

// Resolved is one overload of a function, an operator or a cast.
type Resolved struct {
	kernel.Overload
	Name string
	// Signature identifies the overload in stored plans, as "abs(int4)" does.
	Signature  string
	Volatility kernel.Volatility
	// TestsMembership is set for an = ANY or <> ALL that comparing keys can answer.
	TestsMembership bool
	// External is set for a user's code. Available, unless it is nil, fails if the program lacks that.
	External  bool
	Available func() error
}

// ArgKind returns the kind to which argument i must be converted, or kernel.Any.
func (r *Resolved) ArgKind(i int) types.Kind { return r.parameters().declared(i) }

func (r *Resolved) parameters() parameters {
	return parameters{kinds: r.Args, variadic: r.Variadic, result: r.Result, operator: isOperator(r.Name)}
}

// ResolvedAggregate is one overload of an aggregate function.
type ResolvedAggregate struct {
	aggregate.Overload
	Name, Signature string
}

func (r *ResolvedAggregate) parameters() parameters {
	return parameters{kinds: r.Args, result: r.Result}
}

// All returns the declarations of the functions and operators.
func All() []kernel.Func {
	var all []kernel.Func
	for _, family := range families {
		all = append(all, family.funcs...)
	}
	return all
}

// Lookup returns the function, operator or cast with a signature.
func Lookup(signature string) (*Resolved, bool) {
	if r, ok := scalars().lookup(signature); ok {
		return r, true
	}
	if r, ok := casts().bySignature[signature]; ok {
		return r, true
	}
	if r := lookupLinked(signature).Scalar; r != nil {
		return r, true
	}
	return lookupQuantified(signature)
}

// NamedParameters returns the parameters of a function whose arguments can be given by name.
func NamedParameters(name string) []kernel.Parameter {
	for _, f := range All() {
		if f.Name == name && f.Named != nil {
			return f.Named
		}
	}
	return nil
}

// IsAggregate reports whether an aggregate function has the name.
func IsAggregate(name string) bool { return aggregates().byName[name] != nil }

// LookupAggregate returns the aggregate with a signature.
func LookupAggregate(signature string) (*ResolvedAggregate, bool) {
	if r, ok := aggregates().lookup(signature); ok {
		return r, true
	}
	r := lookupLinked(signature).Aggregate
	return r, r != nil
}

var scalars = sync.OnceValue(func() *index[*Resolved] {
	x := newIndex[*Resolved]()
	for _, f := range All() {
		for _, overload := range f.Overloads {
			r := &Resolved{Overload: overload, Name: f.Name, Volatility: f.Volatility}
			r.Signature = r.parameters().signature(f.Name)
			x.add(r.Name, r.Signature, r)
		}
	}
	return x
})

var aggregates = sync.OnceValue(func() *index[*ResolvedAggregate] {
	x := newIndex[*ResolvedAggregate]()
	for _, f := range aggregate.Funcs {
		for _, overload := range f.Overloads {
			r := &ResolvedAggregate{Overload: overload, Name: f.Name}
			r.Signature = r.parameters().signature(f.Name)
			x.add(r.Name, r.Signature, r)
		}
	}
	return x
})
