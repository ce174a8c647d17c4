package functions

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var pseudoNames = map[types.Kind]string{
	kernel.Any:                "any",
	kernel.AnyElement:         "anyelement",
	kernel.AnyArray:           "anyarray",
	kernel.AnyCompatible:      "anycompatible",
	kernel.AnyCompatibleArray: "anycompatiblearray",
	kernel.AnyEnum:            "anyenum",
}

// PseudoTypes has the names of the kinds that only declarations have, by their OIDs.
var PseudoTypes = func() map[uint32]string {
	byOID := map[uint32]string{}
	for kind, name := range pseudoNames {
		byOID[DeclaredOID(kind)] = name
	}
	return byOID
}()

var pseudoOIDs = map[types.Kind]uint32{
	kernel.Any: 2276, kernel.AnyArray: 2277, kernel.AnyElement: 2283, kernel.AnyEnum: 3500, kernel.AnyCompatible: 5077,
	kernel.AnyCompatibleArray: 5078,
}

// DeclaredOID is Kind.OID for a kind in a declaration.
func DeclaredOID(kind types.Kind) uint32 { return cmp.Or(pseudoOIDs[kind], kind.OID()) }

// declaredName is Kind.Name for a kind in a declaration.
func declaredName(kind types.Kind) string {
	if name, ok := pseudoNames[kind]; ok {
		return name
	}
	return kind.Name()
}

func isPolymorphic(kind types.Kind) bool { return kind.Generic() >= kernel.AnyElement }

func wantsArray(kind types.Kind) bool {
	return kind == kernel.AnyArray || kind == kernel.AnyCompatibleArray
}

func wantsCompatible(kind types.Kind) bool {
	return kind == kernel.AnyCompatible || kind == kernel.AnyCompatibleArray
}

func (p parameters) isPolymorphic() bool { return slices.ContainsFunc(p.kinds, isPolymorphic) }

var errUnknownElement = pgerr.New(pgerr.DatatypeMismatch,
	"could not determine polymorphic type because input has type unknown")

// element returns the kind on which arguments settle the polymorphic parameters, and whether they agree on one.
// It is Unknown if they do not say.
func (p parameters) element(args []types.Kind) (types.Kind, bool) {
	var proposed []types.Kind
	for i, arg := range args {
		if declared := p.declared(i); isPolymorphic(declared) && arg != types.Unknown {
			if wantsArray(declared) {
				if !p.variadic { // ARRAY[...] takes vectors as elements
					arg = arg.Unvectored()
				}
				var isArray bool
				if arg, isArray = arg.Element(); !isArray {
					return types.Unknown, false
				}
			}
			proposed = append(proposed, arg)
		}
	}
	element, agreed := p.reconcile(proposed)
	return element, agreed && p.admits(element)
}

func (p parameters) reconcile(proposed []types.Kind) (types.Kind, bool) {
	if !slices.ContainsFunc(p.kinds, wantsCompatible) {
		sole, agreed := soleKnownKind(proposed)
		return sole, agreed || proposed == nil
	}
	common, err := CommonKind("", proposed)
	return common, err == nil && !slices.ContainsFunc(proposed, func(k types.Kind) bool { return !converts(k, common) })
}

// admits reports whether every array that the overload mentions exists for an element kind, and whether that is
// an enum if it must be.
func (p parameters) admits(element types.Kind) bool {
	if slices.Contains(p.kinds, kernel.AnyEnum) {
		return element.IsEnum()
	}
	return !element.IsArray() || !wantsArray(p.result) && !slices.ContainsFunc(p.kinds, wantsArray)
}

// settle returns the real kind that a declared one has for an element kind.
func settle(declared, element types.Kind) types.Kind {
	switch {
	case wantsArray(declared):
		return types.ArrayOf(element)
	case isPolymorphic(declared):
		return element
	}
	return declared
}

func settleAll(declared []types.Kind, element types.Kind) []types.Kind {
	kinds := make([]types.Kind, len(declared))
	for i, kind := range declared {
		kinds[i] = settle(kind, element)
	}
	return kinds
}

func (r *Resolved) instance(signature string, element types.Kind) *Resolved {
	settled := *r
	settled.Signature, settled.Args, settled.Result = signature, settleAll(r.Args, element), settle(r.Result, element)
	return &settled
}

func (r *ResolvedAggregate) instance(signature string, element types.Kind) *ResolvedAggregate {
	settled := *r
	settled.Signature, settled.Args, settled.Result = signature, settleAll(r.Args, element), settle(r.Result, element)
	return &settled
}

func (r *ResolvedSet) instance(signature string, element types.Kind) *ResolvedSet {
	settled := *r
	settled.Signature, settled.Args, settled.Columns = signature, settleAll(r.Args, element), slices.Clone(r.Columns)
	for i, column := range r.Columns {
		settled.Columns[i].Type.Kind = settle(column.Type.Kind, element)
	}
	return &settled
}
