package functions

import "github.com/millrace-db/millrace/internal/weakmap"

// Linked is a user's function whose code is not SQL. It has one of the three forms.
type Linked struct {
	Scalar    *Resolved
	Set       *ResolvedSet
	Aggregate *ResolvedAggregate
}

// linked is weak so that a function's code goes with the last catalog that has it, whether it was dropped, replaced
// or never committed.
var linked weakmap.Map[Linked]

// Link lets plans find a function by its signature, for as long as the result is held. The signature must stand for
// all that the function does, since stores and transactions that have the same one share the code.
func Link(signature string, f *Linked) *Linked { return linked.Intern(signature, f) }

func lookupLinked(signature string) Linked {
	if f := linked.Get(signature); f != nil {
		return *f
	}
	return Linked{}
}
