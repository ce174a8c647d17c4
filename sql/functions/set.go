package functions

import (
	"sync"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// ResolvedSet is one overload of a set-returning function.
type ResolvedSet struct {
	kernel.SetOverload
	Name, Signature string
}

func (r *ResolvedSet) parameters() parameters { return parameters{kinds: r.Args} }

// AllSets returns the declarations of the set-returning functions.
func AllSets() []kernel.SetFunc {
	var all []kernel.SetFunc
	for _, family := range families {
		all = append(all, family.sets...)
	}
	return all
}

// IsSet reports whether a set-returning function has the name.
func IsSet(name string) bool { return sets().byName[name] != nil }

// ResolveSet chooses the overload of a set-returning function.
func ResolveSet(name string, args []types.Kind) (*ResolvedSet, error) {
	return resolveCall(sets(), name, args)
}

// LookupSet returns the set-returning function with a signature.
func LookupSet(signature string) (*ResolvedSet, bool) {
	if r, ok := sets().lookup(signature); ok {
		return r, true
	}
	r := lookupLinked(signature).Set
	return r, r != nil
}

var sets = sync.OnceValue(func() *index[*ResolvedSet] {
	x := newIndex[*ResolvedSet]()
	for _, f := range AllSets() {
		for _, overload := range f.Overloads {
			r := &ResolvedSet{SetOverload: overload, Name: f.Name}
			r.Signature = r.parameters().signature(f.Name)
			x.add(r.Name, r.Signature, r)
		}
	}
	return x
})
