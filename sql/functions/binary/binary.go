// Package binary declares the operators and functions of the strings of bytes other than text: bytea, uuid and
// char(n). Positions in a bytea count from 1, but the functions of one byte or bit count from 0, as PostgreSQL's do.
package binary

import (
	"cmp"
	"crypto/rand"
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Funcs lists the operators and functions of bytea.
var Funcs = slices.Concat(
	comparisons(cmp.Compare[types.Bytea], "Values compare byte by byte.", `'\x00'::bytea`, `'\x0000'`),
	sliceFuncs, bitFuncs, encodingFuncs, charsetFuncs, hashFuncs,
)

// UUIDFuncs lists the operators and functions of uuid.
var UUIDFuncs = append(
	comparisons(types.UUID.Compare, "Identifiers compare as they are printed.",
		"repeat('0', 32)::uuid", "gen_random_uuid()"),
	kernel.Func{
		Name: "gen_random_uuid", Volatility: kernel.Volatile, Doc: "A random identifier, of version 4.",
		Examples:  []kernel.Example{{SQL: "substr(gen_random_uuid()::text, 15, 1)", Result: "4"}},
		Overloads: []kernel.Overload{kernel.Nullary(randomUUID).AsTotal()},
	},
)

func randomUUID() (u types.UUID, err error) {
	const version, variant = 0x40, 0x80
	_, err = rand.Read(u[:])
	u[6], u[8] = u[6]&0x0f|version, u[8]&0x3f|variant
	return u, err
}

// declare describes a function that has one example.
func declare(name, doc, example, result string, overloads ...kernel.Overload) kernel.Func {
	examples := []kernel.Example{{SQL: example, Result: result}}
	return kernel.Func{Name: name, Doc: doc, Examples: examples, Overloads: overloads}
}
