// Package maths declares the operators, functions and casts of the six kinds of number.
//
// An operator takes two arguments of one kind, and resolution brings them there by implicit casts. The
// exception is real beside double precision: without those overloads, real * integer would be real.
package maths

import (
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// Funcs lists the operators and functions.
var Funcs = slices.Concat(arithmetic, comparisons, bitwise, rounding, divisibility, powers, trigonometry, statistics)

func declare(name, doc string, examples []kernel.Example, overloads ...kernel.Overload) kernel.Func {
	return kernel.Func{Name: name, Doc: doc, Examples: examples, Overloads: overloads}
}

// examples pairs each expression with the result that follows it.
func examples(pairs ...string) []kernel.Example {
	var list []kernel.Example
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, kernel.Example{SQL: pair[0], Result: pair[1]})
	}
	return list
}
