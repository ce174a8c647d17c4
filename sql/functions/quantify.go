package functions

import (
	"strings"

	"github.com/millrace-db/millrace/sql/functions/array"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Quantifier says how many of an array's elements an operator must hold for.
type Quantifier string

// The quantifiers. In a signature one follows the operator, as in "< ALL(int4,int4)".
const (
	ForAny Quantifier = "ANY"
	ForAll Quantifier = "ALL"
)

// ResolveQuantified chooses the operator for left op ANY (right) or left op ALL (right).
func ResolveQuantified(symbol string, quantifier Quantifier, left, right types.Kind) (*Resolved, error) {
	element, isArray := right.Unvectored().Element()
	if !isArray && right != types.Unknown {
		return nil, pgerr.New(pgerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	op, err := ResolveOperator(symbol, []types.Kind{left, element})
	switch {
	case err != nil:
		return nil, err
	case op.Result != types.Bool:
		return nil, pgerr.New(pgerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	case op.Args[1].IsArray():
		return nil, pgerr.New(pgerr.UndefinedObject, "could not find array type for data type %s", op.Args[1])
	}
	return quantified(op, quantifier), nil
}

func quantified(op *Resolved, quantifier Quantifier) *Resolved {
	name := op.Name + " " + string(quantifier)
	membership := (name == "= ANY" || name == "<> ALL") && op.Total && op.Args[0] == op.Args[1]
	return &Resolved{
		Overload: array.Quantified(op.Overload, quantifier == ForAll, membership),
		Name:     name, Signature: name + strings.TrimPrefix(op.Signature, op.Name), Volatility: op.Volatility,
		TestsMembership: membership,
	}
}

func lookupQuantified(signature string) (*Resolved, bool) {
	name, rest, _ := strings.Cut(signature, "(")
	symbol, quantifier, _ := strings.Cut(name, " ")
	op, ok := scalars().lookup(symbol + "(" + rest)
	if !ok {
		return nil, false
	}
	return quantified(op, Quantifier(quantifier)), true
}
