package functions

import (
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// candidate is an overload of a scalar, aggregate or set-returning function.
type candidate interface{ parameters() parameters }

// choose returns the overloads that suit the arguments best: none, one, or several if the call is ambiguous.
// Each step after the first only breaks the ties that the one before left.
func choose[T candidate](overloads []T, args []types.Kind) []T {
	if best := exact(overloads, args); best != nil {
		return best
	}
	best := accepting(overloads, args, converts)
	best = mostMatches(best, args, same)
	best = mostMatches(best, args, func(arg, wanted types.Kind) bool {
		return arg == wanted || wanted.Preferred() && wanted.Category() == arg.Category()
	})
	best = suitingLiterals(best, args)
	// The last resort is to suppose that the literals have the same type as all the other arguments.
	if known, ok := soleKnownKind(args); ok && len(best) > 1 {
		if last := accepting(best, slices.Repeat([]types.Kind{known}, len(args)), converts); len(last) == 1 {
			return last
		}
	}
	return best
}

func same(arg, wanted types.Kind) bool { return arg == wanted }

func exact[T candidate](overloads []T, args []types.Kind) []T {
	return accepting(overloads, args, same)
}

// relation says whether an argument's kind suits the kind that an overload wants.
type relation func(arg, wanted types.Kind) bool

// kind returns what the overload wants of an argument. A polymorphic kind ranks as kernel.Any does.
func (p parameters) kind(i int) types.Kind {
	if isPolymorphic(p.declared(i)) {
		return kernel.Any
	}
	return p.declared(i)
}

// consistent reports whether the arguments meet the conditions that pseudo-kinds set.
func (p parameters) consistent(args []types.Kind) bool {
	for i, arg := range args {
		if p.operator && p.declared(i) == kernel.Any && arg.Unvectored().IsArray() {
			return false
		}
	}
	_, agreed := p.element(args)
	return agreed
}

func (p parameters) takes(count int) bool {
	return count == len(p.kinds) || p.variadic && count > len(p.kinds)
}

func (p parameters) matches(args []types.Kind, suits relation) (count int) {
	for i, arg := range args {
		if suits(arg, p.kind(i)) {
			count++
		}
	}
	return count
}

func keep[T candidate](overloads []T, wanted func(parameters) bool) (kept []T) {
	for _, overload := range overloads {
		if wanted(overload.parameters()) {
			kept = append(kept, overload)
		}
	}
	return kept
}

// accepting keeps the overloads that every argument suits.
func accepting[T candidate](overloads []T, args []types.Kind, suits relation) []T {
	return keep(overloads, func(p parameters) bool {
		return p.takes(len(args)) && p.matches(args, suits) == len(args) && p.consistent(args)
	})
}

// mostMatches keeps the overloads that the most arguments suit.
func mostMatches[T candidate](overloads []T, args []types.Kind, suits relation) []T {
	most := 0
	for _, overload := range overloads {
		most = max(most, overload.parameters().matches(args, suits))
	}
	return keep(overloads, func(p parameters) bool { return p.matches(args, suits) == most })
}

// suitingLiterals keeps the overloads that want the likeliest kind wherever an argument is unknown. It
// keeps them all if that cannot be told for some argument, or if none would be left.
func suitingLiterals[T candidate](overloads []T, args []types.Kind) []T {
	best := overloads
	for i, arg := range args {
		if arg != types.Unknown || len(best) == 0 {
			continue
		}
		wanted := make([]types.Kind, len(overloads))
		for j, overload := range overloads {
			wanted[j] = overload.parameters().kind(i)
		}
		if wanted = likeliest(wanted); wanted == nil {
			return overloads
		}
		best = keep(best, func(p parameters) bool { return slices.Contains(wanted, p.kind(i)) })
	}
	if len(best) == 0 {
		return overloads
	}
	return best
}

// likeliest narrows the kinds that a literal might have to one category, strings if possible, and then to
// that category's preferred kind. It returns nil if several categories are equally likely.
func likeliest(kinds []types.Kind) []types.Kind {
	kinds = favour(kinds, isText)
	if slices.ContainsFunc(kinds, func(k types.Kind) bool { return k.Category() != kinds[0].Category() }) {
		return nil
	}
	return favour(kinds, types.Kind.Preferred)
}

// favour drops the kinds that are not favoured, unless that is all of them.
func favour(kinds []types.Kind, favoured func(types.Kind) bool) []types.Kind {
	if !slices.ContainsFunc(kinds, favoured) {
		return kinds
	}
	return slices.DeleteFunc(kinds, func(k types.Kind) bool { return !favoured(k) })
}

// soleKnownKind returns the kind of the arguments that are not unknown, if they agree on one.
func soleKnownKind(args []types.Kind) (types.Kind, bool) {
	known := types.Unknown
	for _, arg := range args {
		if known == types.Unknown {
			known = arg
		} else if arg != types.Unknown && arg != known {
			return types.Unknown, false
		}
	}
	return known, known != types.Unknown
}
