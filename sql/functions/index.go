package functions

import (
	"strings"
	"sync"

	"github.com/millrace-db/millrace/sql/types"
)

// overload is a *Resolved, *ResolvedAggregate or *ResolvedSet.
type overload[T any] interface {
	candidate
	// instance returns a copy whose polymorphic kinds are settled on an element kind.
	instance(signature string, element types.Kind) T
}

// instanceMark comes between a polymorphic overload's signature and the element kind, as in
// "cardinality(anyarray) of int4". It is a stored format.
const instanceMark = " of "

// index finds overloads. Each is built on first use, to keep it out of the process's start.
type index[T overload[T]] struct {
	byName      map[string][]T
	bySignature map[string]T
	// instances holds, by signature, the instances of polymorphic overloads that have been asked for.
	instances sync.Map
}

func newIndex[T overload[T]]() *index[T] {
	return &index[T]{byName: map[string][]T{}, bySignature: map[string]T{}}
}

func (x *index[T]) add(name, signature string, overload T) {
	x.byName[name] = append(x.byName[name], overload)
	x.bySignature[signature] = overload
}

// lookup returns an overload whose kinds are all real.
func (x *index[T]) lookup(signature string) (none T, ok bool) {
	if declared, ok := x.bySignature[signature]; ok && !declared.parameters().isPolymorphic() {
		return declared, true
	}
	if instance, ok := x.instances.Load(signature); ok {
		return instance.(T), true
	}
	general, elementName, _ := strings.Cut(signature, instanceMark)
	declared, ok := x.bySignature[general]
	var element types.Kind
	if !ok || element.UnmarshalText([]byte(elementName)) != nil {
		return none, false
	}
	instance, _ := x.instances.LoadOrStore(signature, declared.instance(signature, element))
	return instance.(T), true
}

// settle returns the instance of a chosen overload that serves the arguments.
func (x *index[T]) settle(name string, chosen T, args []types.Kind) (none T, err error) {
	p := chosen.parameters()
	if !p.isPolymorphic() {
		return chosen, nil
	}
	element, _ := p.element(args)
	if element == types.Unknown {
		return none, errUnknownElement
	}
	instance, _ := x.lookup(p.signature(name) + instanceMark + element.Name())
	return instance, nil
}

// parameters is what an overload accepts.
type parameters struct {
	kinds    []types.Kind
	variadic bool
	result   types.Kind
	// operator makes kernel.Any refuse arrays, as anynonarray does, which leaves text || text[] to the arrays.
	operator bool
}

func (p parameters) declared(i int) types.Kind { return p.kinds[min(i, len(p.kinds)-1)] }

// signature is a stored format.
func (p parameters) signature(name string) string { return name + "(" + p.list(",") + ")" }

func (p parameters) list(separator string) string {
	names := make([]string, len(p.kinds))
	for i, kind := range p.kinds {
		names[i] = declaredName(kind)
	}
	if p.variadic {
		names[len(names)-1] += "..."
	}
	return strings.Join(names, separator)
}
