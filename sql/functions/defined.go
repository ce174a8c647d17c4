package functions

import (
	"slices"

	"github.com/millrace-db/millrace/sql/types"
)

// BuiltIn is what ChooseDefined returns when a built-in suits the call best.
const BuiltIn = -1

// contender is an overload of any sort, with its place among the defined ones, or BuiltIn.
type contender struct {
	accepts parameters
	place   int
}

func (c contender) parameters() parameters { return c.accepts }

// ChooseDefined chooses among functions that users have defined, each given as the kinds that it wants of
// this call's arguments, and returns its place. With builtIns set, those of the name compete, and hide a
// defined function that wants the same kinds.
func ChooseDefined(name string, defined [][]types.Kind, builtIns bool, args []types.Kind) (int, error) {
	var all []contender
	if builtIns {
		all = slices.Concat(scalars().contenders(name), aggregates().contenders(name), sets().contenders(name))
	}
	for place, kinds := range defined {
		hides := func(c contender) bool { return c.place == BuiltIn && slices.Equal(c.accepts.kinds, kinds) }
		if !slices.ContainsFunc(all, hides) {
			all = append(all, contender{parameters{kinds: kinds}, place})
		}
	}
	best := choose(all, args)
	if len(best) != 1 {
		return 0, unresolved(name, args, len(best))
	}
	return best[0].place, nil
}

func (x *index[T]) contenders(name string) (all []contender) {
	for _, overload := range x.byName[name] {
		all = append(all, contender{overload.parameters(), BuiltIn})
	}
	return all
}
