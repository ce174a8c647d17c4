package functions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// ResolveFunc chooses the overload of a function for arguments of those kinds.
func ResolveFunc(name string, args []types.Kind) (*Resolved, error) {
	return resolveCall(scalars(), name, args)
}

// ResolveAggregate chooses the overload of an aggregate. No arguments stand for count's star.
func ResolveAggregate(name string, args []types.Kind) (*ResolvedAggregate, error) {
	return resolveCall(aggregates(), name, args)
}

func resolveCall[T overload[T]](x *index[T], name string, args []types.Kind) (T, error) {
	best := choose(x.byName[name], args)
	if len(best) == 1 {
		return x.settle(name, best[0], args)
	}
	var none T
	err := unresolved(name, args, len(best))
	if known := knownNames(); !slices.Contains(known, name) {
		err = err.Suggest(name, known)
	}
	return none, err
}

// unresolved returns the error of a call that no overload suits, or several equally.
func unresolved(name string, args []types.Kind, suited int) *pgerr.Error {
	names := make([]string, len(args))
	for i, kind := range args {
		names[i] = kind.String()
	}
	call := name + "(" + strings.Join(names, ", ") + ")"
	if suited > 1 {
		return pgerr.New(pgerr.AmbiguousFunction, "function %s is not unique", call).
			Hintf("Could not choose a best candidate function. %s", addCasts)
	}
	return pgerr.New(pgerr.UndefinedFunction, "function %s does not exist", call).
		Hintf("No function matches the given name and argument types. %s", addCasts)
}

const addCasts = "You might need to add explicit type casts."

func knownNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(scalars().byName)), maps.Keys(aggregates().byName))
	names = slices.AppendSeq(names, maps.Keys(sets().byName))
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return isOperator(name) || name != strings.ToLower(name) })
}

func isOperator(name string) bool { return strings.ContainsAny(name, "+-*/<>=~!@#%^&|`?") }

// ResolveOperator chooses the overload of an operator, which is a prefix one if there is one argument.
func ResolveOperator(symbol string, args []types.Kind) (*Resolved, error) {
	overloads := scalars().byName[symbol]
	if i := slices.Index(args, types.Varchar); i >= 0 && slices.Contains(args, types.NameKind) {
		// Beside a name, a varchar must not be cut to one.
		args = slices.Replace(slices.Clone(args), i, i+1, types.Text)
	}
	// A literal beside a typed operand is first tried as that operand's type.
	if known, ok := soleKnownKind(args); ok {
		if best := exact(overloads, slices.Repeat([]types.Kind{known}, len(args))); best != nil {
			return best[0], nil
		}
	}
	best := choose(overloads, args)
	if len(best) == 1 {
		return scalars().settle(symbol, best[0], args)
	}
	call := fmt.Sprintf("%s %s", symbol, args[len(args)-1])
	hint := "No operator matches the given name and argument type. You might need to add an explicit type cast."
	if len(args) == 2 {
		call = fmt.Sprintf("%s %s", args[0], call)
		hint = "No operator matches the given name and argument types. " + addCasts
	}
	if len(best) > 1 {
		return nil, pgerr.New(pgerr.AmbiguousFunction, "operator is not unique: %s", call).
			Hintf("Could not choose a best candidate operator. %s", addCasts)
	}
	return nil, pgerr.New(pgerr.UndefinedFunction, "operator does not exist: %s", call).Hintf("%s", hint)
}

// CommonKind returns the kind to which the branches of a construct such as UNION or CASE are converted.
func CommonKind(construct string, kinds []types.Kind) (types.Kind, error) {
	common := types.Unknown
	for _, kind := range kinds {
		switch {
		case kind == types.Unknown:
		case common == types.Unknown:
			common = kind
		case kind.Category() != common.Category():
			return types.Unknown, pgerr.New(pgerr.DatatypeMismatch,
				"%s types %s and %s cannot be matched", construct, common, kind)
		case !common.Preferred() && converts(common, kind) && !converts(kind, common):
			common = kind
		}
	}
	if common == types.Unknown {
		return types.Text, nil
	}
	return common, nil
}

// converts reports whether a value may be passed, with no cast written, where another kind is wanted.
func converts(from, to types.Kind) bool {
	if from == to || from == types.Unknown || to == kernel.Any {
		return true
	}
	_, ok := ResolveCast(from, to, kernel.Implicit)
	return ok
}
